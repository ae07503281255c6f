/// <reference lib="esnext.disposable" preserve="true" />
import type { Contract, Snapshot } from "./contract.js";
import type { AgentOptions, Finished, Info, OpenOptions, SandboxOptions } from "./options.js";
export type Async<Functions> = {
    readonly [Name in keyof Functions]: Functions[Name] extends (...args: infer Args) => infer Result ? (...args: Args) => Promise<Result> : never;
};
type Interfaces = {
    readonly [Name in keyof Contract]: Async<Contract[Name]>;
};
export interface Sandbox extends Interfaces {
}
export declare class Sandbox {
    readonly info: Info;
    private constructor();
    static open(options?: OpenOptions): Promise<Sandbox>;
    withSignal(signal: AbortSignal): Sandbox;
    runAgent(agent: string, task?: string, options?: AgentOptions): Promise<Finished>;
    fork(options?: SandboxOptions & {
        snapshot?: string;
    }): Promise<Sandbox>;
    exportSnapshot(id: string, path: string): Promise<void>;
    importSnapshot(path: string): Promise<Snapshot>;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
export {};

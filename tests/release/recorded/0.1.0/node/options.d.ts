import type { Contract } from "./contract.js";
export type Isolation = "namespaces" | "landlock" | "none";
export type Network = "none" | "packages" | "public" | "host";
export interface SandboxOptions {
    workspace?: string;
    python?: string;
    venv?: string;
    packages?: string[];
    installer?: "uv" | "pip";
    isolation?: Isolation;
    network?: Network;
    allow?: string[];
    expose?: string[];
    mounts?: Array<{
        source: string;
        path?: string;
        writable?: boolean;
    }>;
    readOnly?: string[];
    writableGit?: boolean;
    env?: Record<string, string>;
    deny?: Array<keyof Contract>;
    timeoutMs?: number;
    maxOutput?: number;
    maxMemory?: number;
    maxProcesses?: number;
    maxDisk?: number;
    lifetimeMs?: number;
    warmStart?: boolean;
    preload?: string[];
    nixPackages?: string[];
    home?: string;
}
export interface OpenOptions extends SandboxOptions {
    command?: string;
    model?: string;
    modelUrl?: string;
}
export interface Info {
    id: string;
    workspace: string;
    workdir: string;
    isolation: Isolation;
    network: Network;
    python: string;
    pythonVersion: string;
    exposed: Array<[number, number]>;
    notices: string[];
}
export interface AgentOptions {
    deny?: Array<keyof Contract>;
    timeoutMs?: number;
    maxComputeMs?: number;
    maxMemory?: number;
    maxHandles?: number;
    maxPrinted?: number;
    record?: string;
}
export type Finished = ({
    ok: string;
    err?: never;
} | {
    err: string;
    ok?: never;
}) & {
    printed: string;
    droppedBytes: number;
};

/// <reference lib="esnext.disposable" preserve="true" />

import { runAgent, streamEvents } from "./agent.js";
import type { AgentEvent, Finished } from "./agent-types.js";
import { findCommand } from "./command.js";
import { type Channel, Connection, type Receiver } from "./connection.js";
import type { Contract, Snapshot } from "./contract.js";
import { type Type, decode, encode, snake, snakeKeys } from "./encoding.js";
import { RunyardError } from "./error.js";
import type { AgentOptions, Info, OpenOptions, SandboxOptions } from "./options.js";
import { inspectPlugin, loadPlugin } from "./plugin.js";
import type { Plugin, PluginDescription, PluginOptions, ReplayOptions } from "./plugin-types.js";
import * as schema from "./schema.js";

/** An interface whose functions return promises. */
export type Async<Functions> = {
  readonly [Name in keyof Functions]: Functions[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;
};

type Interfaces = { readonly [Name in keyof Contract]: Async<Contract[Name]> };
type Signature = { params: Record<string, Type>; result: Type };

export interface Sandbox extends Interfaces {}

/** An open sandbox. Each interface of the WIT is a property, such as `files`. */
export class Sandbox {
  readonly #connection: Connection;
  readonly #isFork: boolean;
  readonly #signal?: AbortSignal;

  private constructor(
    readonly info: Info,
    connection: Connection,
    isFork: boolean,
    signal?: AbortSignal,
  ) {
    this.#connection = connection;
    this.#isFork = isFork;
    this.#signal = signal;
    for (const [name, functions] of Object.entries(schema.interfaces)) {
      const methods = Object.entries<Signature>(functions).map(([method, signature]) => [
        method,
        (...values: unknown[]) => this.#call(`${name}.${snake(method)}`, signature, values),
      ]);
      Object.defineProperty(this, name, { value: Object.fromEntries(methods) });
    }
  }

  /** Starts a server for the sandbox. It fails if the confinement cannot be had. */
  static async open(options: OpenOptions = {}): Promise<Sandbox> {
    const { command = "runyard", model, modelUrl, callBudget, tokenBudget, ...rest } = options;
    const { modelApi, modelParameters = {}, ...own } = rest;
    if (typeof model === "function") {
      const message = "`model`: a function is the model of one run. Give it to `runAgent`";
      throw new RunyardError(message, "invalid-input");
    }
    const budgets = { "call-budget": callBudget, "token-budget": tokenBudget };
    const flags = Object.entries({ model, "model-url": modelUrl, "model-api": modelApi, ...budgets })
      .filter(([, value]) => value !== undefined)
      .map(([flag, value]) => `--${flag}=${value}`);
    for (const [key, value] of Object.entries(modelParameters)) {
      if (value !== undefined) flags.push(`--model-param=${key}=${JSON.stringify(value)}`);
    }
    const connection = new Connection(findCommand(command, own), flags, snakeKeys(own));
    try {
      return new Sandbox(readInfo(await connection.request("sandbox.info", {})), connection, false);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  /** A handle to the same sandbox, whose calls `signal` cancels. */
  withSignal(signal: AbortSignal): Sandbox {
    return new Sandbox(this.info, this.#connection, this.#isFork, signal);
  }

  /** Runs a component, or a built-in agent, on a task. */
  async runAgent(agent: string, task = "", options: AgentOptions = {}): Promise<Finished> {
    return runAgent(this.#channel, agent, task, options);
  }

  /** The same, as a stream of events whose last is `finished`. Leaving the loop ends the agent. */
  streamAgent(
    agent: string,
    task = "",
    options: Omit<AgentOptions, "onEvent"> = {},
  ): AsyncGenerator<AgentEvent, void> {
    return streamEvents((onEvent, stop) => {
      const signal = this.#signal ? AbortSignal.any([this.#signal, stop]) : stop;
      return this.withSignal(signal).runAgent(agent, task, { ...options, onEvent });
    });
  }

  /** Loads a component, whose functions can then be called. It reaches only its grants. */
  async plugin(file: string, options: PluginOptions = {}): Promise<Plugin> {
    return loadPlugin(this.#channel, file, options);
  }

  /** A component's functions and imports, read without compiling it. */
  async inspectPlugin(file: string): Promise<PluginDescription> {
    return inspectPlugin(this.#channel, file);
  }

  /** Makes a plugin's recorded calls again, and returns how many. A difference is `diverged`. */
  async replayPlugin(file: string, trace: string, options: ReplayOptions = {}): Promise<number> {
    const params = { file, trace, options: { limits: snakeKeys(options) } };
    return (await this.#request("plugin.replay", params)).calls;
  }

  /** A new sandbox with a copy of the present state, or of a snapshot. */
  async fork(options: SandboxOptions & { snapshot?: string } = {}): Promise<Sandbox> {
    const { snapshot, ...own } = options;
    const info = await this.#request("sandbox.fork", { snapshot, options: snakeKeys(own) });
    return new Sandbox(readInfo(info), this.#connection, true);
  }

  /** Writes a snapshot to a tar file on the host. */
  async exportSnapshot(id: string, path: string): Promise<void> {
    await this.#request("sandbox.export_snapshot", { id, path });
  }

  /** Adds the snapshot in a tar file on the host. */
  async importSnapshot(path: string): Promise<Snapshot> {
    return decode("snapshot", await this.#request("sandbox.import_snapshot", { path })) as Snapshot;
  }

  /** Ends every process, and deletes a temporary sandbox. Forks close with the first sandbox. */
  async close(): Promise<void> {
    if (!this.#isFork) return this.#connection.close();
    await this.#connection.request("sandbox.close", { sandbox: this.info.id }).catch((error) => {
      if (error.code !== "closed" && error.code !== "not-found") throw error;
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #call(method: string, { params, result }: Signature, values: unknown[]): Promise<unknown> {
    const named = Object.keys(params).map((name, i) => [snake(name), encode(values[i])]);
    return decode(result, await this.#request(method, Object.fromEntries(named)));
  }

  get #channel(): Channel {
    return { connection: this.#connection, request: this.#request.bind(this) };
  }

  #request(method: string, params: object, receiver?: Receiver): Promise<any> {
    const sandbox = this.#isFork ? this.info.id : undefined;
    return this.#connection.request(method, { ...params, sandbox }, this.#signal, receiver);
  }
}

function readInfo({ python_version: pythonVersion, ...rest }: any): Info {
  return { ...rest, pythonVersion };
}

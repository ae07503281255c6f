/// <reference lib="esnext.disposable" preserve="true" />

// Plugins and tools, as users see them.

import type { Contract } from "./contract.js";

export type JsonSchema = Record<string, any>;

/** A power that a plugin lacks until it is granted. */
export type Grant = "wasi-read" | "wasi-write" | "wasi-http" | keyof Contract;

/** The limits of an agent or a plugin, and where its lines go. For every limit, 0 means none. */
export interface GuestOptions {
  timeoutMs?: number;
  maxComputeMs?: number;
  maxMemory?: number;
  maxHandles?: number;
  maxPrinted?: number;
  compileTimeoutMs?: number;
  compileMemory?: number;
  /** The file to write a trace to. */
  record?: string;
  /** Gets each message that it logs. A plugin needs the grant `log`. The text is not trusted. */
  onLog?: (message: string) => void;
  /** Gets each line that it prints, up to `maxPrinted`. The text is not trusted. */
  onPrint?: (line: string) => void;
}

/** What a plugin is given. The limits on time and printing hold for each call. */
export interface PluginOptions extends GuestOptions {
  /** What messages and tools' names call it. By default the file's stem. */
  name?: string;
  grants?: readonly Grant[];
  /** What it reads through `wasi:config`. */
  config?: Record<string, string>;
  /**
   * By an import's name, with or without its version: an object with a function for each of an
   * interface's functions and a class for each resource, or the function that a world imports.
   */
  imports?: Record<string, object>;
}

/** The limits of a replay. */
export type ReplayOptions = Omit<GuestOptions, "record" | "onLog" | "onPrint">;

/** A function that a plugin exports. Its schemas describe the values of `callJson`. */
export interface PluginTool {
  /** Its name in WIT, such as `count`, or `counter.add` for a method. */
  name: string;
  /** Its doc comment, if the component has kept that. */
  description: string;
  /** Its type in WIT. */
  signature: string;
  parameters: JsonSchema;
  /** For a `result`, the `ok` side. */
  result: JsonSchema;
  /** The `err` side, if it returns a `result`. */
  error?: JsonSchema;
  /** The exported interface that has it. */
  interface?: string;
}

/** An interface or a function that a plugin imports. */
export interface PluginImport {
  name: string;
  functions: string[];
  resources: string[];
  /** Whether Runyard serves it. Any other must be in the option `imports`. */
  builtIn: boolean;
  /** The grants without which its functions are refused. */
  grants: Grant[];
}

/** What a component offers and needs. */
export interface PluginDescription {
  readonly tools: readonly PluginTool[];
  readonly imports: readonly PluginImport[];
  /** The grants that its imports can use. */
  readonly grants: readonly Grant[];
  /** Whether it is a `wasi:cli` command. */
  readonly isCommand: boolean;
}

/** A loaded component. It keeps its state between calls, and takes them one at a time. */
export interface Plugin extends AsyncDisposable {
  readonly name: string;
  readonly tools: readonly PluginTool[];
  /** Calls a function with named arguments. The `err` side of a `result` is a `RunyardError`. */
  call<Result = any>(name: string, args?: object): Promise<Result>;
  /** The same in plain JSON, as the schemas describe it and a model writes it. */
  callJson<Result = any>(name: string, args?: object): Promise<Result>;
  /** A handle to the same plugin, whose calls `signal` cancels. */
  withSignal(signal: AbortSignal): Plugin;
  /** Ends its calls and frees it. It also closes with its sandbox. */
  close(): Promise<void>;
}

/** A resource of a plugin. It has the resource's methods, which take named arguments. */
export interface Handle extends AsyncDisposable {
  readonly [method: string]: (args?: object) => Promise<any>;
  /** Drops the resource, if it still exists. */
  dispose(): Promise<void>;
}

/** A function of this program that an agent can use. */
export interface FunctionTool {
  name: string;
  description?: string;
  /** The JSON Schema of an object of its arguments. By default it has none. */
  parameters?: JsonSchema;
  /** `args` is what the agent gave, unchecked. `signal` aborts if the agent ends first. */
  run(args: any, context: { signal: AbortSignal }): unknown;
}

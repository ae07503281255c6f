// What belongs to the host and not to the WIT.

import type { AgentCall, AgentEvent, ModelFunction } from "./agent-types.js";
import type { Contract } from "./contract.js";
import type { FunctionTool, GuestOptions, Plugin } from "./plugin-types.js";
import type { Isolation, Network, SandboxOptions } from "./sandbox-options.js";

export type * from "./sandbox-options.js";

export interface OpenOptions extends SandboxOptions {
  /** The `runyard` program. By default the one on `PATH`. */
  command?: string;
  /** The model that the `model` interface asks. Its key is `OPENAI_API_KEY`. */
  model?: string;
  /** The address of the model's OpenAI-compatible server. */
  modelUrl?: string;
  /** The API to use. By default Chat Completions, unless the URL or the server asks for Responses. */
  modelApi?: "chat" | "responses";
  /** More fields for every request, such as `reasoning_effort`. A `null` removes that field. */
  modelParameters?: Record<string, unknown>;
  /** How many calls of the model all agents and plugins may make together: 200. 0 is no limit. */
  callBudget?: number;
  /** How many tokens they may use together: 5,000,000. 0 is no limit. */
  tokenBudget?: number;
}

/** What holds for an open sandbox. */
export interface Info {
  id: string;
  /** The workspace's path on the host. */
  workspace: string;
  /** The workspace's path inside the sandbox. */
  workdir: string;
  isolation: Isolation;
  network: Network;
  python: string;
  pythonVersion: string;
  /** Each exposed port, with the host's port for it. */
  exposed: Array<[number, number]>;
  /** Why a stronger tier was not taken, and the defaults that this one cannot enforce. */
  notices: string[];
}

/** The limits and grants of one run of an agent. */
export interface AgentOptions extends GuestOptions {
  deny?: Array<keyof Contract>;
  /** What it can call through the `tools` interface. */
  tools?: ReadonlyArray<Plugin | FunctionTool>;
  /** How many calls of the model this run may make, within the sandbox's budget. */
  callBudget?: number;
  /** How many tokens this run may use, within the sandbox's budget. */
  tokenBudget?: number;
  /** The trace of a stopped run, to go on from and add to. If it is missing, the run begins. */
  resume?: string;
  /** What it reads through `wasi:config`. */
  config?: Record<string, string>;
  /** The model of this run, in place of the sandbox's. */
  model?: ModelFunction;
  /** Gets each event. The agent waits for a promise that it returns. */
  onEvent?: (event: AgentEvent) => unknown;
  /** Gets each call before it runs, and returns `true` or a reason for refusing it. */
  approve?: (call: AgentCall, context: { signal: AbortSignal }) => Verdict | PromiseLike<Verdict>;
  /** Gets the agent's questions, and returns the user's answers. */
  ask?: (question: string, context: { signal: AbortSignal }) => string | PromiseLike<string>;
}

type Verdict = boolean | string;

// What belongs to the host and not to the WIT.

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
}

/** An agent's answer or its reason for failing, with what it printed. */
export type Finished = ({ ok: string; err?: never } | { err: string; ok?: never }) & {
  printed: string;
  droppedBytes: number;
};

// What belongs to the host and not to the WIT.

import type { Contract } from "./contract.js";

export type Isolation = "namespaces" | "landlock" | "none";
export type Network = "none" | "packages" | "public" | "host";

/** What a sandbox is opened with. For every limit, 0 means none. */
export interface SandboxOptions {
  /** The workspace, made if missing. By default a temporary one that goes on close. */
  workspace?: string;
  /** The base Python: a path, a name on `PATH`, or a version. */
  python?: string;
  /** Where the venv lives, in place of the state folder. */
  venv?: string;
  /** Requirements to install on opening. */
  packages?: string[];
  installer?: "uv" | "pip";
  /** By default the strongest tier that works. */
  isolation?: Isolation;
  /** By default the package index alone. */
  network?: Network;
  /** More that runs may reach: `host[:port]` or `*.domain`. */
  allow?: string[];
  /** Servers to offer on the host's loopback: `PORT` or `HOST_PORT:PORT`. */
  expose?: string[];
  mounts?: Array<{ source: string; path?: string; writable?: boolean }>;
  /** Paths in the workspace that may only be read. */
  readOnly?: string[];
  writableGit?: boolean;
  /** Variables for every run. */
  env?: Record<string, string>;
  /** Interfaces that answer `denied`. */
  deny?: Array<keyof Contract>;
  timeoutMs?: number;
  maxOutput?: number;
  maxMemory?: number;
  maxProcesses?: number;
  maxDisk?: number;
  lifetimeMs?: number;
  /** Whether a Python is started ahead of the next run. */
  warmStart?: boolean;
  /** Modules that this Python imports while it waits. */
  preload?: string[];
  nixPackages?: string[];
  /** Where state and caches live. */
  home?: string;
}

export interface OpenOptions extends SandboxOptions {
  /** The `runyard` program. By default the one on `PATH`. */
  command?: string;
  /** The model that the `model` interface asks. Its key is `OPENAI_API_KEY`. */
  model?: string;
  /** The address of the model's OpenAI-compatible server. */
  modelUrl?: string;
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
export interface AgentOptions {
  deny?: Array<keyof Contract>;
  timeoutMs?: number;
  maxComputeMs?: number;
  maxMemory?: number;
  maxHandles?: number;
  maxPrinted?: number;
  /** The file to write a trace to. */
  record?: string;
}

/** An agent's answer or its reason for failing, with what it printed. */
export type Finished = ({ ok: string; err?: never } | { err: string; ok?: never }) & {
  printed: string;
  droppedBytes: number;
};

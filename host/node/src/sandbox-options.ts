// Generated from `Options` by `cargo xtask generate`. Do not edit.

import type { Contract } from "./contract.js";

/** The program that installs packages. */
export type Installer = "uv" | "pip";

/** How processes are confined. */
export type Isolation = "namespaces" | "landlock" | "none";

/** What runs may reach. */
export type Network = "none" | "packages" | "public" | "host";

/** What a sandbox is opened with. For every limit, 0 means none. */
export interface SandboxOptions {
  /** The workspace, made if missing. By default a temporary one that goes on close. */
  workspace?: string;
  /** The base Python: a path, a name on `PATH`, or a version such as `3.12`. */
  python?: string;
  /** Where the venv lives, in place of the state folder. */
  venv?: string;
  /** Requirements that are installed when the sandbox opens. */
  packages?: Array<string>;
  /** Which installer to use. By default uv if it can be had, else pip. */
  installer?: Installer;
  /** The confinement tier. By default the strongest that works. */
  isolation?: Isolation;
  /** What runs may reach. By default the package index alone. */
  network?: Network;
  /** More that runs may reach: `host[:port]` or `*.domain`. */
  allow?: Array<string>;
  /** Servers of the sandbox to offer on the host's loopback: `PORT` or `HOST_PORT:PORT`. */
  expose?: Array<string>;
  /** More files and folders that runs and the file tools may use. */
  mounts?: Array<{ source: string; path?: string; writable?: boolean }>;
  /** Paths in the workspace that may only be read. `.` is all of it. */
  readOnly?: Array<string>;
  /** Whether the workspace's `.git` may be changed. */
  writableGit?: boolean;
  /** Environment variables for every run. None of the host's are passed otherwise. */
  env?: Record<string, string>;
  /** Interfaces that answer `denied`. */
  deny?: Array<keyof Contract>;
  /** The default time limit of a run or cell, in milliseconds: 120 s. */
  timeoutMs?: number;
  /** How many bytes of each output stream are kept by default: 500 KiB. */
  maxOutput?: number;
  /** The memory that all runs may hold together, in bytes: 4 GiB. */
  maxMemory?: number;
  /** How many processes may live at once: 512. */
  maxProcesses?: number;
  /** How many bytes the workspace, venv and scratch space may take together: no limit. */
  maxDisk?: number;
  /** How long after opening runs are ended and refused, in milliseconds: no limit. */
  lifetimeMs?: number;
  /** Whether a Python is started ahead of the next run of a file, module or source: yes. */
  warmStart?: boolean;
  /** Modules that this Python imports while it waits. */
  preload?: Array<string>;
  /** On NixOS, more nixpkgs attributes whose libraries and programs runs get. */
  nixPackages?: Array<string>;
  /** Where state and caches live, in place of `RUNYARD_HOME` or the XDG folders. */
  home?: string;
}

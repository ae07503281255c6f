// Generated from `Options` by `cargo xtask generate`. Do not edit.

/** Each option of a sandbox, from its name in Rust and JSON to its name here. */
export const optionNames: Readonly<Record<string, string>> = {
  workspace: "workspace",
  python: "python",
  venv: "venv",
  packages: "packages",
  installer: "installer",
  isolation: "isolation",
  network: "network",
  allow: "allow",
  expose: "expose",
  mounts: "mounts",
  read_only: "readOnly",
  writable_git: "writableGit",
  env: "env",
  deny: "deny",
  timeout_ms: "timeoutMs",
  max_output: "maxOutput",
  max_memory: "maxMemory",
  max_processes: "maxProcesses",
  max_disk: "maxDisk",
  lifetime_ms: "lifetimeMs",
  warm_start: "warmStart",
  preload: "preload",
  nix_packages: "nixPackages",
  home: "home",
};

// Finding the `runyard` program. Runyard itself vets every other path of the host, but it cannot vet
// its own, and `PATH` often begins with a workspace's `node_modules/.bin` or `.venv/bin`.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";

import { RunyardError } from "./error.js";
import type { SandboxOptions } from "./sandbox-options.js";

/** A file of the state folder's `writable/`, which describes the trees with one inode number. */
interface Trees {
  trees: Array<{ path: string; born: { secs: number; nanos: number } }>;
}

/** The path of a command. A bare name is refused if `PATH` finds it where a sandbox can write. */
export function findCommand(name: string, options: SandboxOptions): string {
  if (name.includes("/")) return name;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (found === undefined) {
    const advice = "Put runyard on PATH, or give its path as `command`";
    throw new RunyardError(`cannot start ${name}: it is not on PATH. ${advice}`, "unavailable");
  }
  const mounts = (options.mounts ?? []).filter((mount) => mount.writable);
  const own = [options.workspace, options.venv, ...mounts.map((mount) => mount.source)]
    .filter((path): path is string => path !== undefined && existsSync(path))
    .map((path) => realpathSync(path));
  const steps = ancestors(found).flatMap((step) => ancestors(realpathSync(step)));
  const tree = steps.find((step) => own.includes(step) || isRecorded(step, options));
  if (tree !== undefined) {
    const cause = `${found} is in ${tree}, which a sandbox can write`;
    throw new RunyardError(`${cause}. Give its path as \`command\` to run it anyway`, "unavailable");
  }
  return found;
}

function ancestors(path: string): string[] {
  return path === "/" ? [] : [path, ...ancestors(dirname(path))];
}

function isRecorded(path: string, options: SandboxOptions): boolean {
  const { ino, birthtimeNs } = statSync(path, { bigint: true });
  const file = join(stateFolder(options), "writable", String(ino));
  if (!existsSync(file)) return false;
  const { trees } = JSON.parse(readFileSync(file, "utf8")) as Trees;
  return trees.some(({ path: recorded, born }) => {
    const time = BigInt(born.secs) * 1_000_000_000n + BigInt(born.nanos);
    return recorded === path || (time !== 0n && time === birthtimeNs);
  });
}

function stateFolder(options: SandboxOptions): string {
  const home = options.home ?? process.env.RUNYARD_HOME;
  if (home) return join(home, "state");
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "runyard");
}

// Finding the `runyard` program. Runyard itself vets every other path of the host, but it cannot vet
// its own, and `PATH` often begins with a workspace's `node_modules/.bin` or `.venv/bin`.

import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

import { RunyardError } from "./error.js";
import type { SandboxOptions } from "./sandbox-options.js";

const RECORD_VERSION = 1;
/** The kernel's own bound. */
const MAX_LINKS = 40;

/** A file of the state folder's `writable/`, which describes the trees with one inode number. */
interface Trees {
  version: number;
  trees: Array<{ path: string; born: { secs: number; nanos: number } }>;
}

/** The path of a command. A bare name is refused if `PATH` finds it where a sandbox can write. */
export function findCommand(name: string, options: SandboxOptions): string {
  if (name.includes("/")) return name;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const found = folders.map((folder) => join(folder, name)).find(isProgram);
  if (found === undefined) {
    const advice = "Put runyard on PATH, or give its path as `command`";
    throw new RunyardError(`cannot start ${name}: it is not on PATH. ${advice}`, "unavailable");
  }
  const mounts = (options.mounts ?? []).filter((mount) => mount.writable);
  const sources = mounts.map((mount) => mount.source);
  const own = [options.workspace, options.venv, stateFolder(options), ...sources]
    .filter((path): path is string => path !== undefined && existsSync(path))
    .map((path) => realpathSync(path));
  const tree = steps(found).find((step) => own.includes(step) || isRecorded(step, options));
  if (tree !== undefined) {
    const cause = `${found} is in ${tree}, which a sandbox can write`;
    throw new RunyardError(`${cause}. Give its path as \`command\` to run it anyway`, "unavailable");
  }
  return found;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The real path of each folder and file that the kernel passes on its way to `path`. */
function steps(path: string): string[] {
  const [passed, pending] = [[] as string[], path.split("/")];
  let [current, links] = ["/", 0];
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = join(current, name);
    if (!lstatSync(next).isSymbolicLink()) {
      passed.push((current = next));
      continue;
    }
    if (++links > MAX_LINKS) throw new RunyardError(`${path} is a loop of links`, "link-loop");
    const target = readlinkSync(next);
    if (isAbsolute(target)) current = "/";
    pending.unshift(...target.split("/"));
  }
  return passed;
}

/** A record that is unreadable, damaged or from a later release counts. */
function isRecorded(path: string, options: SandboxOptions): boolean {
  const { ino, birthtimeNs } = statSync(path, { bigint: true });
  const file = join(stateFolder(options), "writable", String(ino));
  if (!existsSync(file)) return false;
  try {
    const { version, trees } = JSON.parse(readFileSync(file, "utf8")) as Trees;
    const isSame = ({ path: recorded, born }: Trees["trees"][number]) => {
      const time = BigInt(born.secs) * 1_000_000_000n + BigInt(born.nanos);
      return recorded === path || (time !== 0n && time === birthtimeNs);
    };
    return version > RECORD_VERSION || trees.some(isSame);
  } catch {
    return true;
  }
}

function stateFolder(options: SandboxOptions): string {
  const home = options.home ?? process.env.RUNYARD_HOME;
  if (home) return join(home, "state");
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "runyard");
}

// Formats the Python file that the task names, and reports what changed.

import {
  RunyardError,
  agent,
  files,
  interpreter,
  log,
  model,
  packages,
  process,
  snapshots,
} from "./runyard-guest/index.js";

export const run = agent((task) => {
  const path = task.trim();
  files.stat(path);
  const literal = JSON.stringify(path);
  const parsed = interpreter.run(`import ast; len(ast.parse(open(${literal}, 'rb').read()).body)`);
  if (parsed.error) throw new RunyardError(`${path} is not Python:\n${parsed.error}`);

  log.info(`formatting ${path}`);
  packages.add(["autopep8"], { wheelsOnly: true });
  const before = snapshots.take("before formatting");
  const ran = process.run({ module: "autopep8" }, { args: ["--in-place", "--", path] });
  if (ran.exitCode !== 0) {
    snapshots.restore(before.id);
    throw new RunyardError(ran.stderr);
  }

  const { patch } = snapshots.diff(before.id);
  files.writeText("format.patch", patch);
  return `${path} has ${parsed.value} statements. ${summarise(patch)}`;
});

/** @param {string} patch */
function summarise(patch) {
  const content = `Describe this patch in one sentence.\n\n${patch}`;
  try {
    return model.chat([{ role: "user", content, toolCalls: [] }], { maxTokens: 200 }).message.content;
  } catch (error) {
    if (!(error instanceof RunyardError && error.code === "denied")) throw error;
    return "The changes are in format.patch.";
  }
}

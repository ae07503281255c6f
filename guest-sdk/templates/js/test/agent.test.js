// Runs the built agent in a real sandbox.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

const workspace = mkdtempSync(join(tmpdir(), "agent-"));
after(() => rmSync(workspace, { recursive: true }));

function runAgent(task) {
  const args = ["run", "agent.wasm", task, "--workspace", workspace, "--deny", "model"];
  return spawnSync("runyard", args, { encoding: "utf8" });
}

test("it formats a file", () => {
  writeFileSync(join(workspace, "a.py"), "x=1\n");
  const ran = runAgent("a.py");
  assert.equal(ran.status, 0, ran.stderr);
  assert.equal(readFileSync(join(workspace, "a.py"), "utf8"), "x = 1\n");
});

test("a missing file is a failure", () => {
  const ran = runAgent("missing.py");
  assert.equal(ran.status, 1);
  assert.match(ran.stderr, /no such file/);
});

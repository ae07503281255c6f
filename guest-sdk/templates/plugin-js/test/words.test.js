// Calls the built plugin.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

function call(name, values) {
  const args = ["plugin", "call", "words.wasm", name, JSON.stringify(values)];
  return spawnSync("runyard", args, { encoding: "utf8" });
}

test("it counts words", () => {
  const ran = call("count", { text: "one two  three" });
  assert.equal(ran.stdout, "3\n", ran.stderr);
});

test("a binary document is a failure", () => {
  const ran = call("summarise", { document: "/w==" });
  assert.equal(ran.status, 1);
  assert.match(ran.stderr, /not UTF-8/);
});

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { RunyardError, Sandbox } from "runyard";
import { open } from "./support.js";

test("values cross in JavaScript's own forms", async (context) => {
  const box = await open(context, { env: { myName: "é\u2028" }, maxOutput: 1000 });
  assert.equal(await box.files.writeBytes("b", Uint8Array.of(9, 0, 255).subarray(1)), undefined);
  assert.deepEqual([...(await box.files.readBytes("b"))], [0, 255]);
  const ran = await box.process.run({ shell: "echo $myName; cat" }, { input: Buffer.from("in") });
  assert.deepEqual([ran.stdout, ran.exitCode, ran.limit], ["é\u2028\nin", 0, undefined]);
  const [found, missing] = await box.files.download(["b", "c"]);
  assert.deepEqual([found.content.length, missing.error.code], [2, "not-found"]);
  assert.match(box.info.pythonVersion, /^3\./);
});

test("failures are typed, and leave the sandbox usable", async (context) => {
  const box = await open(context, { deny: ["packages"] });
  await assert.rejects(box.files.readText("a"), RunyardError);
  await assert.rejects(box.packages.list(), { code: "denied" });
  await assert.rejects(box.files.grep("a", { colour: true }), { code: "invalid-input" });
  await assert.rejects(box.files.writeText("a", "\ud800"), { code: "invalid-input" });
  assert.deepEqual(await box.files.list("."), []);
  await box.files.writeText("a", "    total = 1\n");
  const edit = { oldText: "\ttotal = 1\nx", newText: "", occurrences: "only" };
  await assert.rejects(box.files.replace("a", [edit]), { code: "no-match", hint: /total/ });
  await assert.rejects(Sandbox.open({ network: "all" }), { code: "invalid-input" });
  await assert.rejects(Sandbox.open({ command: "./absent" }), { code: "unavailable" });
});

test("the options stay off the server's command line", async (context) => {
  const box = await open(context, { env: { TOKEN: "canary" } });
  assert.equal((await box.process.run({ shell: "echo $TOKEN" })).stdout, "canary\n");
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").match(/\d+/g);
  const commands = children.map((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8")).join();
  assert.match(commands, /serve/);
  assert.doesNotMatch(commands, /canary/);
});

test("a signal cancels a call", async (context) => {
  const box = await open(context);
  await box.interpreter.run("x = 1");
  const cell = box.withSignal(AbortSignal.timeout(200)).interpreter.run("while True: pass");
  await assert.rejects(cell, { name: "TimeoutError" });
  assert.equal((await box.interpreter.run("x")).value, "1");
});

test("forks, archives and agents", async (context) => {
  const box = await open(context);
  await box.files.writeText("a.py", "print(6 * 7)");
  const fork = await box.fork();
  await fork.files.delete("a.py");
  assert.match((await box.runAgent("runner", "a.py")).ok, /42/);
  assert.match((await fork.runAgent("runner", "a.py")).err, /a\.py/);

  const archive = `${box.info.workspace}/saved.tar`;
  await box.exportSnapshot((await box.snapshots.take()).id, archive);
  await fork.snapshots.restore((await fork.importSnapshot(archive)).id);
  assert.equal((await fork.files.readText("a.py")).content, "print(6 * 7)");
  await fork.close();
  await fork.close();
});

test("closing ends pending calls and removes a temporary workspace", async () => {
  const box = await Sandbox.open();
  const ended = assert.rejects(box.process.run({ shell: "sleep 600" }), { code: "closed" });
  await box.close();
  await ended;
  await assert.rejects(box.files.workdir(), { code: "closed" });
  assert.ok(!existsSync(box.info.workspace));
});

test("a program that forgets to close still ends", () => {
  const source = 'import("runyard").then(({ Sandbox }) => Sandbox.open())';
  assert.equal(spawnSync(process.execPath, ["-e", source], { timeout: 60_000 }).status, 0);
});

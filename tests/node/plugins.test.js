import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { FOLDER, SHOP, TEA, VALUES, imports, open } from "./support.js";

test("a component is described before and after it is loaded", async (context) => {
  const box = await open(context);
  const shop = await box.inspectPlugin(SHOP);
  const own = shop.imports.filter(({ builtIn }) => !builtIn).map(({ name }) => name);
  assert.deepEqual(own.sort(), ["acme:shop/prices@1.0.0", "today"]);
  assert.deepEqual([shop.grants.includes("log"), shop.isCommand], [true, false]);

  const words = await box.plugin(VALUES, { name: "words" });
  assert.deepEqual([words.name, words.tools], ["words", (await box.inspectPlugin(VALUES)).tools]);
  const { parameters, error } = words.tools.find(({ name }) => name === "count");
  assert.deepEqual([parameters.required, error], [["text"], undefined]);
  assert.equal(await words.call("count", { text: "a bc", minLength: 2 }), 1);

  await assert.rejects(box.plugin("absent.wasm"), { code: "not-found" });
  await assert.rejects(box.plugin(VALUES, { grants: ["all"] }), /The grants are: wasi-read/);
  await assert.rejects(box.plugin(VALUES, { colour: 1 }), { code: "invalid-input" });
  await assert.rejects(box.plugin(VALUES, { grants: ["interpreter"] }), /`grants: \["process"\]`/);
});

test("state lasts until a crash, a limit or a signal", async (context) => {
  const box = await open(context);
  const limited = await box.plugin(VALUES, { maxMemory: 8 << 20 });
  const stop = new AbortController();
  const onPrint = (line) => line === "spinning" && stop.abort(new Error("enough"));
  for (const [breaks, failure] of [
    [() => limited.call("crash"), { code: "trapped", message: /on purpose/ }],
    [() => limited.call("allocate", { mebibytes: 9 }), { message: /`maxMemory`/ }],
  ]) {
    assert.deepEqual([await limited.call("tally"), await limited.call("tally")], [1, 2]);
    await assert.rejects(breaks, failure);
  }
  const values = await box.plugin(VALUES, { onPrint });
  const spinning = values.withSignal(stop.signal).call("spin");
  const other = await box.plugin(VALUES, { onPrint });
  await Promise.all([assert.rejects(spinning, /enough/), other.call("say", { line: "spinning" })]);
  assert.equal(await values.call("tally"), 1);
  const counts = await Promise.all([1, 2, 3].map(() => values.call("tally")));
  assert.deepEqual(counts.sort(), [2, 3, 4]);
});

test("an exception in a listener is the call's failure", async (context) => {
  const mine = new Error("mine");
  const onPrint = () => {
    throw mine;
  };
  const values = await (await open(context)).plugin(VALUES, { onPrint });
  await assert.rejects(values.call("say", { line: "a\nb" }), (error) => error === mine);
  assert.equal(await values.call("count", { text: "a" }), 1);
});

test("a resource is an object with its methods", async (context) => {
  const box = await open(context);
  const values = await box.plugin(VALUES);
  const first = await values.call("counter", { start: 1 });
  const second = await values.call("counter.zero");
  assert.deepEqual([await first.add({ amount: 2 }), await second.add({ amount: 4 })], [3, 4]);
  const token = await values.call("token");
  assert.deepEqual([token.add, first.zero], [undefined, undefined]);
  await assert.rejects(values.call("consume", { counter: token }), /must be counter, not token/);

  const [merged] = await values.call("merge", { first, second });
  assert.equal(await merged.add({ amount: 0 }), 7);
  await assert.rejects(first.add({ amount: 0 }), /given away/);
  await merged[Symbol.asyncDispose]();
  await merged.dispose();
  assert.equal(await values.call("alive"), 1);

  const other = await box.plugin(VALUES);
  await Promise.all([1, 2].map((start) => other.call("counter", { start })));
  await assert.rejects(other.call("consume", { counter: second }), /of another plugin/);
  await assert.rejects(values.call("crash"));
  await assert.rejects(second.add({ amount: 0 }), /lost in a crash/);
  await values.close();
  await second.dispose();
});

test("a plugin closes alone, with its fork or with its sandbox", async (context) => {
  const box = await open(context);
  const fork = await box.fork();
  const [alone, forked, last] = await Promise.all([box, fork, box].map((it) => it.plugin(VALUES)));
  for (const [plugin, close] of [
    [alone, () => alone[Symbol.asyncDispose]()],
    [forked, () => fork.close()],
    [last, () => box.close()],
  ]) {
    assert.equal(await plugin.call("tally"), 1);
    await Promise.all([assert.rejects(plugin.call("spin"), { code: "closed" }), close()]);
    await assert.rejects(plugin.call("tally"), { code: "closed" });
    await plugin.close();
  }
});

test("recorded calls replay without the imports", async (context) => {
  const [box, record] = [await open(context), `${FOLDER}/shop.jsonl`];
  const shop = await box.plugin(SHOP, { imports: imports(), record });
  assert.equal(await shop.call("total", TEA), 300n);
  await shop.call("shop", { owner: "a" });
  await shop.close();
  assert.equal(await box.replayPlugin(SHOP, record), 2);
  const changed = readFileSync(record, "utf8").replace('"ok":300', '"ok":301');
  writeFileSync(record, changed);
  await assert.rejects(box.replayPlugin(SHOP, record), { code: "diverged" });
});

test("a program that forgets its plugin still ends", () => {
  const source = `
    import { Sandbox } from "runyard";
    const values = await (await Sandbox.open()).plugin(process.env.VALUES);
    console.log(await values.call("tally"));`;
  const ran = spawnSync(process.execPath, ["--input-type=module", "-e", source], { timeout: 60e3 });
  assert.deepEqual([ran.status, String(ran.stdout)], [0, "1\n"]);
});

import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Err } from "runyard";
import { Cart, FOLDER, SHOP, TEA, VALUES, gate, imports, open, relay, use } from "./support.js";

test("objects, functions and classes serve the imports", async (context) => {
  const shop = await (await open(context)).plugin(SHOP, { imports: imports() });
  assert.equal(await shop.call("total", TEA), 300n);
  assert.deepEqual(await shop.call("receipt"), ["Monday", Uint8Array.of(255, 0)]);
  assert.deepEqual(await shop.call("shop", { owner: "a" }), [2, 1]);
  assert.deepEqual(Cart.events.splice(0).sort(), ["dropped a", "dropped all"]);

  const cart = Object.assign(new Cart("b"), { items: [1, 2, 3] });
  assert.deepEqual([await shop.call("sizeOf", { cart }), Cart.events], [3, []]);
  await assert.rejects(shop.call("sizeOf", { cart: {} }), /`cart` must be borrow<cart>/);
});

test("settings are passed as they are, and the log needs its grant", async (context) => {
  const box = await open(context);
  const config = JSON.parse('{"myKey": "a", "__proto__": "b"}');
  for (const [grants, expected] of [
    [["log"], ["warn shop: low"]],
    [[], []],
  ]) {
    const logged = [];
    const onLog = (message) => logged.push(message);
    const shop = await box.plugin(SHOP, { imports: imports(), config, grants, onLog });
    assert.deepEqual(new Map(await shop.call("settings")), new Map(Object.entries(config)));
    await shop.call("warn", { message: "low" });
    assert.deepEqual(logged, expected);
  }
});

test("whatever is missing is named at load", async (context) => {
  const box = await open(context);
  const lacks = (given, message) => {
    return assert.rejects(box.plugin(SHOP, { imports: given }), { code: "invalid-agent", message });
  };
  await lacks(undefined, /acme:shop\/prices@1.0.0, today. Serve that with `imports`/);
  await lacks({ ...imports(), today: undefined }, /offer: today\./);
  await lacks({ ...imports(), today: "Monday" }, /today in "today"/);
  await lacks(imports({ getPrice: 1 }), /lacks: getPrice in "acme:shop\/prices"\./);
  await lacks(imports({ Cart: undefined }), /lacks: class Cart in "acme:shop\/prices"\./);
  await lacks(imports({ Cart: class {} }), /Cart.prototype.put .* Cart.shared/);
});

test("what every object inherits serves no import", async (context) => {
  const [box, file] = [await open(context), `${FOLDER}/renamed.wasm`];
  const bytes = readFileSync(SHOP, "latin1").replaceAll("get-price", "to-string");
  writeFileSync(file, bytes, "latin1");
  await assert.rejects(box.plugin(file, { imports: imports() }), /lacks: toString/);
  const shop = await box.plugin(file, { imports: imports({ toString: () => 5 }) });
  assert.equal(await shop.call("total", TEA), 5n);
});

test("an import gives the err side, or fails the call with its own exception", async (context) => {
  const box = await open(context);
  let answer;
  const shop = await box.plugin(SHOP, { imports: imports({ getPrice: () => answer() }) });
  const total = (given) => {
    answer = given;
    return shop.call("total", TEA);
  };
  await assert.rejects(
    total(() => new Err("no tea")),
    { code: "plugin-failed", value: "no tea" },
  );
  await assert.rejects(
    total(() => "free"),
    { code: "host-failed", message: /`result` must be u64/ },
  );
  for (const thrown of [new RangeError("\ud800"), undefined, Object.create(null)]) {
    const caught = await total(() => Promise.reject(thrown)).catch((error) => [error]);
    assert.ok(caught.length === 1 && caught[0] === thrown);
  }
  const values = await box.plugin(VALUES);
  await assert.rejects(
    total(() => values.call("divide", { a: 1, b: 0 })),
    { message: /^divide failed/, value: { blob: Uint8Array.of(0, 255) } },
  );
  assert.equal(await total(() => 2n ** 64n - 1n), 2n ** 64n - 1n);
});

test("an import can call the sandbox, in its caller's context", async (context) => {
  const [box, storage] = [await open(context), new AsyncLocalStorage()];
  const getPrice = async () => {
    return Number((await box.process.run({ shell: `echo ${storage.getStore()}` })).stdout);
  };
  const shop = await box.plugin(SHOP, { imports: imports({ getPrice }) });
  const totals = [1, 2].map((price) => storage.run(price, () => shop.call("total", TEA)));
  assert.deepEqual(await Promise.all(totals), [1n, 2n]);
});

test("an import cannot wait for the plugin that waits for it", async (context) => {
  const box = await open(context);
  const steps = {};
  const load = (name) => {
    return box.plugin(SHOP, { name, imports: imports({ getPrice: () => steps[name]() }) });
  };
  const [a, b] = [await load("a"), await load("b")];
  const busy = { code: "busy", message: /^a is waiting for this import/ };
  steps.b = () => a.call("settings");
  for (steps.a of [
    () => a.call("settings"),
    () => a.withSignal(new AbortController().signal).callJson("settings"),
    () => b.call("total", TEA),
    () => relay(box, [use("a_settings")], { tools: [a] }),
  ]) {
    await assert.rejects(a.call("total", TEA), busy);
  }
  steps.a = async () => {
    const [{ message }] = await relay(box, [use("b_total", TEA)], { tools: [b] });
    return new Err(message);
  };
  await assert.rejects(a.call("total", TEA), { value: /a is waiting/ });

  // Two calls that began apart: one of them fails, and so the other ends.
  const inside = { a: gate(), b: gate() };
  const cross = (own, other) => async () => {
    inside[own].open();
    await inside[other.name];
    return (await other.call("settings")).length;
  };
  [steps.a, steps.b] = [cross("a", b), cross("b", a)];
  const ends = [a, b].map((it) => it.call("total", TEA).catch((error) => error.code));
  assert.deepEqual((await Promise.all(ends)).sort(), [0n, "busy"]);

  // What an import leaves running may call the plugin afterwards.
  const done = gate();
  let later;
  steps.a = () => {
    later = done.then(() => a.call("settings"));
    return 1;
  };
  done.open(await a.call("total", TEA));
  assert.deepEqual(await later, []);
});

test("a signal ends a call that waits for an import", async (context) => {
  const [box, stop, late] = [await open(context), new AbortController(), gate()];
  const getPrice = () => {
    stop.abort();
    return late;
  };
  const shop = await box.plugin(SHOP, { imports: imports({ getPrice }) });
  await assert.rejects(shop.withSignal(stop.signal).call("total", TEA), { name: "AbortError" });
  assert.equal((await shop.call("receipt"))[0], "Monday");
  late.open(4);
  assert.equal(await shop.call("total", TEA), 4n);
});

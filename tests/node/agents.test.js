import assert from "node:assert/strict";
import { test } from "node:test";
import { Err } from "runyard";
import { MODEL_URL, SHOP, TEA, VALUES, gate, imports, open, relay, use } from "./support.js";

test("each agent's log reaches its own listener", async (context) => {
  const box = await open(context);
  const run = async (name) => {
    const logged = [];
    const calls = [1, 2].map((count) => ["log.info", { message: `${name}\u2028${count}` }]);
    await relay(box, calls, { onLog: (message) => logged.push(message) });
    return logged.join();
  };
  const logs = await Promise.all(["a", "b"].map(run));
  assert.deepEqual(logs, ["a\u20281,a\u20282", "b\u20281,b\u20282"]);
});

test("each agent has its own model budget, within the sandbox's", async (context) => {
  const box = await open(context, { model: "scripted", modelUrl: MODEL_URL, callBudget: 6 });
  const calls = Array(4).fill(["model.chat", { messages: [{ role: "user", content: "hi" }] }]);
  const refusals = async (budget) => {
    const answers = await relay(box, calls, budget);
    return answers.filter(({ code }) => code).map(({ message }) => message);
  };
  assert.deepEqual(await Promise.all([{ callBudget: 1 }, { tokenBudget: 15 }].map(refusals)), [
    Array(3).fill("this agent's budget of 1 model calls is spent. Raise `callBudget`"),
    Array(2).fill("this agent's budget of 15 tokens is spent. Raise `tokenBudget`"),
  ]);
  const spent = "the budget of 6 model calls is spent. Raise `callBudget`";
  assert.deepEqual(await refusals({ callBudget: 100 }), [spent]);
});

test("an agent uses plugins and functions", async (context) => {
  const [box, logged] = [await open(context), []];
  const onLog = (message) => logged.push(message);
  const shop = await box.plugin(SHOP, { imports: imports(), grants: ["log"], onLog });
  const values = await (await box.fork()).plugin(VALUES);
  const parameters = { type: "object", properties: { myKey: { type: "string" } } };
  const tools = [
    shop,
    values,
    { name: "echo", description: "Echoes", parameters, run: (args) => args },
    { name: "wide", run: async () => [2n ** 60n, 1n, Buffer.of(255), -Infinity, new Set([1])] },
    { name: "__proto__", run: () => {} },
    { name: "refuse", run: () => new Err("not today") },
    { name: "break", run: () => Promise.reject(new Error("broken")) },
  ];
  const data = '{"$handle":1,"__proto__":{"polluted":true},"my_key":"a"}';
  const [listed, ...answers] = await relay(
    box,
    [
      ["tools.list"],
      ...[use("shop_total", TEA), use("shop_warn", { message: "low" }), use("values_tally")],
      ...[use("echo", data), use("wide"), use("__proto__"), use("refuse"), use("break")],
    ],
    { tools },
  );
  const echo = listed.find(({ name }) => name === "echo");
  assert.deepEqual([echo.description, JSON.parse(echo.parameters)], ["Echoes", parameters]);
  assert.deepEqual(answers, [
    ...["300", "null", "1", data, '["1152921504606846976",1,"/w==","-inf",[1]]', "null"],
    { code: "tool-failed", message: "refuse failed: not today" },
    { code: "tool-failed", message: "the host's break failed: broken" },
  ]);
  assert.deepEqual([logged, await values.call("tally")], [["warn shop: low"], 2]);
  assert.equal((await relay(box, [["tools.list"]]))[0].code, "denied");
});

test("a tool that cannot be used is refused", async (context) => {
  const [box, other] = [await open(context), await open(context)];
  const [own, foreign] = [await box.plugin(VALUES), await other.plugin(VALUES)];
  const run = (...tools) => relay(box, [], { tools });
  await assert.rejects(run(own, foreign), /`tools\[1\]` is a plugin of another sandbox/);
  await assert.rejects(run({ name: "a" }), /`tools\[0\]` must be a plugin, or an object/);
  await assert.rejects(run(own, own), /two tools are called/);
  await own.close();
  await assert.rejects(run(own), { code: "closed" });
});

test("a tool is told when its agent ends first", async (context) => {
  const [box, stop, told] = [await open(context), new AbortController(), gate()];
  const run = (_, { signal }) => {
    signal.addEventListener("abort", told.open);
    stop.abort();
    return told;
  };
  const tools = [{ name: "wait", run }];
  const running = relay(box.withSignal(stop.signal), [use("wait")], { tools });
  await assert.rejects(running, { name: "AbortError" });
  // An idle sandbox would let Node exit before the server's word comes.
  const alive = setInterval(() => {}, 1000);
  await told.finally(() => clearInterval(alive));
});

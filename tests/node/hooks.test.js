import assert from "node:assert/strict";
import { test } from "node:test";
import { FOLDER, RELAY, gate, open, relay } from "./support.js";

const write = (path) => ["files.write_text", { path, content: "" }];
const names = async (box) => (await box.files.list(".")).map(({ name }) => name);
const task = (...calls) => JSON.stringify(calls.map(([method, params]) => ({ method, params })));

test("a model function replies whole or in pieces", async (context) => {
  const box = await open(context);
  const usage = { prompt_tokens: 7, completion_tokens: 3 };
  const models = [
    () => "ab",
    async () => ({ choices: [{ message: { content: "ab" } }] }),
    () => ["a", "b"],
    async function* ({ messages }) {
      yield messages[1].content;
      yield { choices: [{ delta: { content: "b" }, finish_reason: "stop" }], usage };
    },
  ];
  const seen = [];
  let finished;
  for (const model of models) {
    const onEvent = (event) => event.type === "text" && seen.push(event.text);
    finished = await box.runAgent("coder", "a", { model, onEvent });
    assert.equal(finished.ok, "ab");
  }
  assert.deepEqual(seen, ["ab", "ab", "a", "b", "a", "b"]);
  assert.deepEqual(finished.usage, { calls: 1, inputTokens: 7, outputTokens: 3 });
  const failed = await box.runAgent("coder", "a", { model: () => Promise.reject(Error("down")) });
  assert.match(failed.err, /the model's function failed: down/);
});

test("a request that is cancelled aborts the model's signal", async (context) => {
  const [box, begun, aborted] = [await open(context), gate(), gate()];
  const model = (_, { signal }) => {
    signal.addEventListener("abort", aborted.open);
    begun.open();
    return aborted;
  };
  const start = ["model.start", { turns: [{ role: "user", content: "hi" }] }];
  const calls = [start, ["user.ask", { question: "1" }], ["model.cancel", { request: 1 }]];
  const ask = (question) => (question === "1" ? begun : aborted).then(() => "seen");
  const answers = await relay(box, [...calls, ["user.ask", { question: "2" }]], { model, ask });
  assert.equal(answers.at(-1), "seen");
});

test("only true allows a call, and an exception ends the run", async (context) => {
  const box = await open(context);
  const verdicts = { allowed: true, reason: "not there", nothing: undefined };
  const approve = async ({ params, readOnly }) => readOnly || verdicts[params.path];
  const answers = await relay(box, Object.keys(verdicts).map(write), { approve });
  assert.deepEqual(answers[1], { code: "denied", message: "not there" });
  const fault = new Error("mine");
  for (const hook of ["approve", "onEvent"]) {
    const options = { [hook]: () => Promise.reject(fault) };
    await assert.rejects(relay(box, [write(hook)], options), (error) => error === fault);
  }
  assert.deepEqual(await names(box), ["allowed"]);
});

test("a stream sets the agent's pace, and a run that it stopped can go on", async (context) => {
  const [box, resume] = [await open(context), `${FOLDER}/run.jsonl`];
  for await (const event of box.streamAgent(RELAY, task(write("a"), write("b")), { resume })) {
    if (event.params?.path === "b") break;
  }
  assert.deepEqual(await names(box), ["a"]);
  const types = [];
  for await (const { type } of box.streamAgent(RELAY, "", { resume })) types.push(type);
  assert.deepEqual(types, ["resumed", "call", "result", "finished"]);
  await assert.rejects(box.streamAgent("absent.wasm").next(), { code: "not-found" });
});

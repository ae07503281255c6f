// Compiled, and never run: the packed types accept what is right and refuse what is not.

import { Err, type Handle, type Outcome, Sandbox } from "runyard";

const box = await Sandbox.open({ network: "none" });
const outcome: Outcome = await box.process.run({ shell: "ls" }, { timeoutMs: 5 });
const images: Uint8Array[] = (await box.interpreter.run(outcome.stdout)).images;
await box.files.writeBytes("a.png", images[0]);
await box.files.delete("a.png");

const imports = { "acme:shop/prices": { getPrice: () => new Err("none") }, today: () => "Monday" };
await using words = await box.plugin("words.wasm", { grants: ["wasi-read", "log"], imports });
const count: number = await words.call("count", { text: words.tools[0].description });
await using counter = await words.call<Handle>("counter", { start: count });
await counter.add({ amount: 1 });
await box.runAgent("coder", "", {
  tools: [words, { name: "ask", run: ({ question }, { signal }) => signal.aborted || question }],
  onLog: (message) => message.length,
  callBudget: 5,
});

// @ts-expect-error: no such grant
await box.plugin("words.wasm", { grants: ["everything"] });
// @ts-expect-error: a tool needs `run`
await box.runAgent("coder", "", { tools: [{ name: "ask" }] });
// @ts-expect-error: no such kind of program
await box.process.run({ perl: "1" });
// @ts-expect-error: no such option
await box.files.grep("x", { colour: true });
// @ts-expect-error: a cell may have no value
(await box.interpreter.run("1")).value.length;

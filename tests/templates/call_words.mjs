// Calls the plugin of a template from Node, and prints what it saw.

import { Sandbox } from "runyard";

const box = await Sandbox.open({});
const words = await box.plugin(process.argv[2]);
const failure = (call) => call.then(String, (error) => error.message);
const summary = await words.call("summarise", { document: Buffer.from("one two three") });
const seen = {
  descriptions: Object.fromEntries(words.tools.map((tool) => [tool.name, tool.description])),
  count: await words.call("count", { text: "a b" }),
  summary: { ...summary, checksum: `${summary.checksum}` },
  refused: await failure(words.call("summarise", { document: Uint8Array.of(255) })),
  crashed: await failure(words.call("count", { text: "crash" })),
};
console.log(JSON.stringify(seen));
await box.close();

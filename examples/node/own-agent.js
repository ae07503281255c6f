// `coder` with a model, a tool, an approval rule and a display of our own.
//
//   OPENAI_API_KEY=… node own-agent.js MODEL "write the price of tea to price.txt"

import OpenAI from "openai";
import { Sandbox } from "runyard";

const [name, task] = process.argv.slice(2);
const client = new OpenAI();

function model(request, { signal }) {
  const streaming = { stream: true, stream_options: { include_usage: true } };
  return client.chat.completions.create({ model: name, ...streaming, ...request }, { signal });
}

const price = {
  name: "price",
  description: "The price of an item, in euros.",
  parameters: { type: "object", properties: { item: { type: "string" } }, required: ["item"] },
  run: ({ item }) => ({ tea: 1.5, cake: 3 })[item],
};

function approve({ method }) {
  return method !== "packages.add" || "Installing is not allowed. Use the standard library";
}

const box = await Sandbox.open({ workspace: "work" });
try {
  for await (const event of box.streamAgent("coder", task, { model, tools: [price], approve })) {
    if (event.type === "text") process.stdout.write(event.text);
    if (event.type === "call" && !event.readOnly) console.log(`[${event.method}]`);
    if (event.type === "finished") {
      console.log(`\n${event.usage.inputTokens + event.usage.outputTokens} tokens`);
      if (event.err) throw new Error(event.err);
    }
  }
} finally {
  await box.close();
}

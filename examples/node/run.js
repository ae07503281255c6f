// Runs an agent component on Node's own engine: node run.js AGENT.wasm TASK [OPTIONS_JSON]
//
// A component's imports must block, and a sandbox's calls are promises. So the agent gets a worker
// thread, which sleeps while this thread makes each call for it.

import { MessageChannel, Worker } from "node:worker_threads";
import { Sandbox } from "runyard";

/** Resolves to `{ok}` or `{err}`, and rejects if the agent crashes. */
async function runOnNode(sandbox, agent, task) {
  const { port1: calls, port2: port } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  calls.on("message", async ({ name, method, values }) => {
    const reply = await sandbox[name][method](...values).then(
      (result) => ({ result }),
      ({ code, message }) => ({ error: { code, message } }),
    );
    calls.postMessage(reply);
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
  const worker = new Worker(new URL("worker.js", import.meta.url), {
    workerData: { agent, task, port, answered },
    transferList: [port],
  });
  try {
    return await new Promise((resolve, reject) => worker.on("message", resolve).on("error", reject));
  } finally {
    calls.close();
    await worker.terminate();
  }
}

const [agent, task = "", options = "{}"] = process.argv.slice(2);
if (!agent) {
  console.error("usage: node run.js AGENT.wasm TASK [OPTIONS_JSON]");
  process.exit(2);
}
const sandbox = await Sandbox.open(JSON.parse(options));
try {
  const { ok, err } = await runOnNode(sandbox, agent, task);
  if (err === undefined) console.log(ok);
  else console.error(err);
  process.exitCode = err === undefined ? 0 : 1;
} finally {
  await sandbox.close();
}

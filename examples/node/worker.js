// The agent's thread: turns the component into JavaScript and core modules, and runs it.

import { readFile } from "node:fs/promises";
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { transpileBytes } from "@bytecodealliance/jco-transpile";
import { WASIShim } from "@bytecodealliance/preview2-shim/instantiation";

import { makeImports } from "./imports.js";

const { agent, task, port, answered } = workerData;

function call(name, method, values) {
  Atomics.store(answered, 0, 0);
  port.postMessage({ name, method, values });
  while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
  return receiveMessageOnPort(port).message;
}

const options = { name: "agent", instantiation: "async", wasiShim: false };
const { files } = await transpileBytes(await readFile(agent), options);
const glue = Buffer.from(files["agent.js"]).toString("base64");
const { instantiate } = await import(`data:text/javascript;base64,${glue}`);

// By default the shim would give the agent this machine's files, variables and network.
const wasi = new WASIShim({ sandbox: { preopens: {}, env: {}, args: [], enableNetwork: false } });
const imports = { ...wasi.getImportObject(), ...makeImports(call) };
const { run } = await instantiate((name) => WebAssembly.compile(files[name]), imports);
try {
  parentPort.postMessage({ ok: run(task) });
} catch (error) {
  // jco throws an `err` of text as that text, and a crash as an Error.
  if (typeof error !== "string") throw error;
  parentPort.postMessage({ err: error });
}

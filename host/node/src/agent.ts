// Running an agent, with its tools.

import type { AgentEvent, Finished } from "./agent-types.js";
import type { Channel, Receiver } from "./connection.js";
import { snakeKeys } from "./encoding.js";
import { Err, RunyardError } from "./error.js";
import { Hooks, readEvent } from "./hooks.js";
import type { Instance } from "./instance.js";
import { tell, topics } from "./lines.js";
import type { AgentOptions } from "./options.js";
import { LoadedPlugin } from "./plugin.js";
import type { FunctionTool, Plugin } from "./plugin-types.js";
import { Turn } from "./turn.js";
import { plain } from "./values.js";

export async function runAgent(
  channel: Channel,
  agent: string,
  task: string,
  options: AgentOptions,
): Promise<Finished> {
  const { deny, tools, onLog, onPrint, callBudget, tokenBudget, ...rest } = options;
  const { model, onEvent, approve, ask, config, ...limits } = rest;
  const hooks = new Hooks({ model, onEvent, approve, ask });
  const toolset = new Toolset(channel);
  const params = {
    agent,
    task,
    deny,
    options: { ...snakeKeys(limits), config },
    tools: tools?.map((tool, index) => toolset.add(tool, index)),
    notify: topics(options),
    hooks: hooks.names,
    ...snakeKeys({ callBudget, tokenBudget }),
  };
  const { plugins, functions } = toolset;
  const receiver: Receiver = {
    async serve(call, signal) {
      if (call.kind === "hook") return hooks.serve(call, signal);
      if (call.plugin !== null) return plugins.get(call.plugin)!.serve(call, signal);
      const answer = await functions.get(call.target)!.run(call.arguments[0], { signal });
      return answer instanceof Err ? new Err(plain(answer.value)) : plain(answer);
    },
    hear(method, line) {
      if (line.plugin !== null) plugins.get(line.plugin)!.hear(method, line);
      else tell({ onLog, onPrint }, method, line.text);
    },
  };
  const turns = [...plugins.values()].map((plugin) => plugin.turn);
  const run = () => channel.request("agent.run", params, receiver);
  return readEvent<Finished>(await Turn.needing(turns, run).finally(() => hooks.close()));
}

/** The events of the run that `start` begins with them, which goes on only while one is awaited. */
export async function* streamEvents(
  start: (onEvent: (event: AgentEvent) => Promise<void>, signal: AbortSignal) => Promise<unknown>,
): AsyncGenerator<AgentEvent, void> {
  const stop = new AbortController();
  const { readable, writable } = new TransformStream<AgentEvent, AgentEvent>();
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  let goOn = () => {};
  const handOver = async (event: AgentEvent) => {
    const asked = new Promise<void>((resolve) => (goOn = resolve));
    await writer.write(event);
    await asked;
  };
  start(handOver, stop.signal)
    .then(
      () => writer.close(),
      (error) => writer.abort(error),
    )
    .catch(() => {});
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      yield next.value;
      goOn();
    }
  } finally {
    stop.abort();
  }
}

class Toolset {
  readonly plugins = new Map<number, Instance>();
  readonly functions = new Map<string, FunctionTool>();

  constructor(private readonly channel: Channel) {}

  /** Returns the tool as the server takes it. */
  add(tool: Plugin | FunctionTool, index: number): object {
    const refusal = (problem: string) => {
      return new RunyardError(`\`tools[${index}]\` ${problem}`, "invalid-input");
    };
    if (tool instanceof LoadedPlugin) {
      const instance = LoadedPlugin.instanceOf(tool);
      if (instance.connection !== this.channel.connection) {
        throw refusal("is a plugin of another sandbox. Load it in this one");
      }
      this.plugins.set(instance.id, instance);
      return { plugin: instance.id };
    }
    const { name, description, parameters, run } = (tool ?? {}) as FunctionTool;
    if (typeof name !== "string" || name === "" || typeof run !== "function") {
      throw refusal("must be a plugin, or an object with a `name` and a function `run`");
    }
    this.functions.set(name, tool as FunctionTool);
    return { name, description, parameters };
  }
}

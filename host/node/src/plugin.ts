// Inspecting and loading plugins.

import type { Channel } from "./connection.js";
import { snakeKeys } from "./encoding.js";
import { Imports } from "./imports.js";
import { Instance } from "./instance.js";
import { topics } from "./lines.js";
import type { Plugin, PluginDescription, PluginOptions, PluginTool } from "./plugin-types.js";

export async function inspectPlugin(channel: Channel, file: string): Promise<PluginDescription> {
  const described = await channel.request("plugin.inspect", { file });
  const { tools, imports, grants, is_command: isCommand } = described;
  return {
    tools: tools.map(readTool),
    imports: imports.map(({ built_in: builtIn, ...rest }: any) => ({ ...rest, builtIn })),
    grants,
    isCommand,
  };
}

export async function loadPlugin(
  channel: Channel,
  file: string,
  options: PluginOptions,
): Promise<Plugin> {
  const { name, grants, config, imports: given, onLog, onPrint, ...limits } = options;
  const wanted = given ? (await inspectPlugin(channel, file)).imports : [];
  const imports = new Imports(file, wanted, given ?? {});
  const listeners = { onLog, onPrint };
  const loaded = await channel.request("plugin.load", {
    file,
    options: { name, grants, config, limits: snakeKeys(limits) },
    imports: imports.names,
    notify: topics(listeners),
  });
  const tools = loaded.tools.map(readTool);
  return new LoadedPlugin(
    new Instance(channel.connection, loaded.plugin, loaded.name, tools, imports, listeners),
  );
}

export class LoadedPlugin implements Plugin {
  readonly name: string;
  readonly tools: readonly PluginTool[];
  readonly #instance: Instance;
  readonly #signal?: AbortSignal;

  constructor(instance: Instance, signal?: AbortSignal) {
    this.name = instance.name;
    this.tools = instance.tools;
    this.#instance = instance;
    this.#signal = signal;
  }

  static instanceOf(plugin: LoadedPlugin): Instance {
    return plugin.#instance;
  }

  call(name: string, args: object = {}): Promise<any> {
    return this.#instance.call(name, args, this.#signal);
  }

  callJson(name: string, args: object = {}): Promise<any> {
    return this.#instance.callJson(name, args, this.#signal);
  }

  withSignal(signal: AbortSignal): Plugin {
    return new LoadedPlugin(this.#instance, signal);
  }

  close(): Promise<void> {
    return this.#instance.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function readTool(tool: any): PluginTool {
  return { ...tool, error: tool.error ?? undefined, interface: tool.interface ?? undefined };
}

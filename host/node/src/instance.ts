// A plugin that the server has loaded: its calls, its resources, and its calls of this program.

import type { Connection, HostCall, Line, Receiver } from "./connection.js";
import { camel } from "./encoding.js";
import { Err, RunyardError } from "./error.js";
import type { Imports } from "./imports.js";
import { type Listeners, tell } from "./lines.js";
import type { Handle, JsonSchema, PluginTool } from "./plugin-types.js";
import { methodsOf, typeAt } from "./resources.js";
import { Turn } from "./turn.js";
import { type Path, plain, readValue, refusal, writeValue } from "./values.js";

/** Whose each handle is. Only an object that is in here can name a resource. */
const handles = new WeakMap<object, { owner: Instance; number: number }>();

/** JavaScript calls methods of these names unasked. */
const RESERVED = ["then", "toJSON", "toString", "valueOf"];

export class Instance {
  readonly turn: Turn;

  constructor(
    readonly connection: Connection,
    readonly id: number,
    readonly name: string,
    readonly tools: readonly PluginTool[],
    private readonly imports: Imports,
    private readonly listeners: Listeners,
  ) {
    this.turn = new Turn(name);
  }

  async call(name: string, args: object, signal?: AbortSignal): Promise<any> {
    const tool = this.tools.find((tool) => camel(tool.name) === camel(String(name)));
    const entered: Array<{ number: number; isLent: boolean }> = [];
    const enter = (value: object, path: Path) => {
      const type = typeAt(tool?.parameters, path);
      if (type === undefined || !this.imports.isResource(value)) return undefined;
      const number = this.imports.hold(value);
      entered.push({ number, isLent: type.startsWith("borrow<") });
      return { $object: number };
    };
    let mayHaveRun = false;
    try {
      const written = this.#write(checked(name, args), enter);
      const params = { function: name, arguments: written, encoding: "tagged" };
      mayHaveRun = true;
      const result = await this.#request("plugin.call", params, signal, (error) => {
        if (error.code === "invalid-argument") mayHaveRun = false;
        if ("value" in error) error.value = this.#read(error.value, tool, tool?.error);
      });
      return this.#read(result, tool, tool?.result);
    } finally {
      for (const { number, isLent } of entered) {
        if (isLent || !mayHaveRun) this.imports.release(number);
      }
    }
  }

  async callJson(name: string, args: object, signal?: AbortSignal): Promise<any> {
    const params = { function: name, arguments: plain(checked(name, args)) };
    return this.#request("plugin.call", params, signal);
  }

  async close(): Promise<void> {
    await this.connection.request("plugin.close", { plugin: this.id }).catch(unlessClosed);
    this.imports.releaseAll();
  }

  serve(call: HostCall, signal: AbortSignal): Promise<unknown> {
    const enter = (value: object) => {
      return this.imports.isResource(value) ? { $object: this.imports.hold(value) } : undefined;
    };
    return this.turn.waitingFor(signal, async () => {
      const answer = await this.imports.call(call, this.#read(call.arguments) as unknown[]);
      if (answer instanceof Err) return new Err(this.#write(answer.value, enter, ["err"]));
      return call.expects_value ? this.#write(answer, enter, ["result"]) : null;
    });
  }

  hear(method: string, { text }: Line): void {
    tell(this.listeners, method, text);
  }

  #request(
    method: string,
    params: object,
    signal?: AbortSignal,
    failed?: Receiver["failed"],
  ): Promise<any> {
    const receiver = { serve: this.serve.bind(this), hear: this.hear.bind(this), failed };
    return Turn.needing([this.turn], () => {
      return this.connection.request(method, { plugin: this.id, ...params }, signal, receiver);
    });
  }

  #write(
    value: unknown,
    enter: (value: object, path: Path) => object | undefined,
    path?: Path,
  ): unknown {
    const resource = (value: object, path: Path) => {
      const handle = handles.get(value);
      if (handle === undefined) return enter(value, path);
      if (handle.owner !== this) throw refusal(path, "is a handle of another plugin");
      return { $handle: handle.number };
    };
    return writeValue(value, resource, path);
  }

  #read(json: unknown, tool?: PluginTool, schema?: JsonSchema): unknown {
    return readValue(json, (tag, number, path) => {
      if (tag === "$handle") return this.#handle(number, tool, typeAt(schema, path));
      const object = this.imports.held(number);
      // A result owns its resources, so the plugin has given this one back.
      if (schema) this.imports.release(number);
      return object;
    });
  }

  #handle(number: number, maker: PluginTool | undefined, resource: string | undefined): Handle {
    const dispose = async () => {
      await this.#request("plugin.drop", { handle: number }).catch(unlessClosed);
    };
    const methods = [...methodsOf(this.tools, maker, resource)]
      .filter(([method]) => !RESERVED.includes(method))
      .map(([method, name]) => [
        method,
        async (args = {}) => this.call(name, { ...checked(name, args), self: handle }),
      ]);
    const handle: Handle = Object.create({
      ...Object.fromEntries(methods),
      dispose,
      [Symbol.asyncDispose]: dispose,
      [Symbol.toStringTag]: `Handle<${resource}>`,
    });
    handles.set(handle, { owner: this, number });
    return handle;
  }
}

function checked(name: string, args: unknown): object {
  if (typeof args === "object" && args !== null && !(Symbol.iterator in args)) return { ...args };
  const message = `${name}: give the arguments as an object, by their names`;
  throw new RunyardError(message, "invalid-argument");
}

function unlessClosed(error: unknown): void {
  if (!(error instanceof RunyardError && error.code === "closed")) throw error;
}

// The functions that watch an agent's run, and its model.

import type { AgentEvent, Finished, Usage } from "./agent-types.js";
import type { HostCall } from "./connection.js";
import { camel } from "./encoding.js";
import { RunyardError } from "./error.js";
import type { AgentOptions } from "./options.js";
import { plain } from "./values.js";

type Given = Pick<AgentOptions, "onEvent" | "approve" | "ask" | "model">;

const NAMES = { onEvent: "event", approve: "approve", ask: "ask", model: "model" } as const;

export class Hooks {
  readonly #streams = new Map<number, Iterator<unknown> | AsyncIterator<unknown>>();
  readonly #ended = new AbortController();

  constructor(private readonly given: Given) {}

  /** The hooks to ask the server for, if any. */
  get names(): string[] | undefined {
    const names = Object.entries(NAMES).flatMap(([option, name]) => {
      const hook = this.given[option as keyof Given];
      if (hook === undefined) return [];
      if (typeof hook === "function") return [name];
      throw new RunyardError(`\`${option}\` must be a function`, "invalid-input");
    });
    return names.length > 0 ? names : undefined;
  }

  async serve({ target, arguments: [first, request] }: HostCall, signal: AbortSignal) {
    const { onEvent, approve, ask, model } = this.given;
    if (target === "event") return void (await onEvent!(readEvent(first)));
    if (target === "approve") {
      const verdict = await approve!({ ...camelKeys(first), type: "call" }, { signal });
      return typeof verdict === "string" ? verdict : verdict === true;
    }
    if (target === "ask") return plain(await ask!(first, { signal }));
    if (target === "model") {
      // A stream outlives the call that began it.
      const reply = await model!(request, { signal: AbortSignal.any([signal, this.#ended.signal]) });
      const stream = iteratorOf(reply);
      if (!stream) return plain(reply);
      this.#streams.set(first, stream);
      return { stream: true };
    }
    const { done, value } = await this.#streams.get(first)!.next();
    if (done) this.#streams.delete(first);
    return done ? null : (plain(value) ?? "");
  }

  /** Ends the replies that nobody reads any more. */
  close(): void {
    this.#ended.abort();
    for (const stream of this.#streams.values()) {
      (async () => stream.return?.())().catch(() => {});
    }
  }
}

function iteratorOf(reply: any): Iterator<unknown> | AsyncIterator<unknown> | undefined {
  if (typeof reply !== "object" || reply === null) return undefined;
  return (reply[Symbol.asyncIterator] ?? reply[Symbol.iterator])?.call(reply);
}

function camelKeys(fields: object): any {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [camel(key), value]));
}

/** A call's parameters and result keep the spelling of JSON-RPC. */
export function readEvent<Read extends AgentEvent | Finished>({ usage, ...rest }: any): Read {
  return { ...camelKeys(rest), ...(usage && { usage: camelKeys(usage) as Usage }) };
}

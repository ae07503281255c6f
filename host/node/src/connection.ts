// JSON-RPC with a `runyard serve` process.

import { AsyncResource } from "node:async_hooks";
import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { inspect } from "node:util";

import { Err, RunyardError } from "./error.js";

/** The server cannot tell whose request a longer line is. */
const MAX_MESSAGE = 256 << 20;
/** How much of the server's standard error is kept, to explain its end. */
const MAX_PRINTED = 4096;
/** How much of an exception's message an agent is told. */
const MAX_REASON = 4000;
const CALL_FAILED = -32000;

/** A guest calls an import or a tool that this program serves. */
export interface HostCall {
  /** The calling plugin's id, or null for an agent. */
  plugin: number | null;
  target: string;
  kind: "function" | "constructor" | "method" | "static" | "drop" | "tool" | "hook";
  resource: string | null;
  function: string | null;
  arguments: any[];
  expects_value: boolean;
}

/** A line that a guest has logged or printed. */
export interface Line {
  plugin: number | null;
  text: string;
}

/** Takes the messages that the server sends while it answers a request. */
export interface Receiver {
  /** Returns JSON, or an `Err` of JSON. `signal` aborts when the server stops waiting. */
  serve(call: HostCall, signal: AbortSignal): Promise<unknown>;
  /** An exception cancels the request, and is its failure. */
  hear(method: string, line: Line): void;
  /** Sees the server's own error before the caller does, and no exception that `serve` threw. */
  failed?(error: RunyardError): void;
}

/** The way to one sandbox, which may be a fork. */
export interface Channel {
  connection: Connection;
  request(method: string, params: object, receiver?: Receiver): Promise<any>;
}

interface Pending {
  resolve(result: unknown): void;
  reject(reason: unknown): void;
  receiver?: Receiver;
  /** Has the receiver see the caller's `AsyncLocalStorage`. */
  context: AsyncResource;
  /** The last exception from the receiver's `serve`. */
  thrown?: { error: unknown };
}

export class Connection {
  readonly #server: ChildProcess;
  readonly #pipes: Socket[];
  readonly #ended: Promise<void>;
  readonly #pending = new Map<number, Pending>();
  readonly #serving = new Map<string, AbortController>();
  #lastId = 0;
  #failure?: RunyardError;

  constructor(command: string, flags: string[], options: unknown) {
    // The options may hold secrets, and other users can read a command line.
    const firstLine = `${JSON.stringify(options)}\n`;
    const server = spawn(command, ["serve", "--options=-", ...flags], {
      // Messages then name options as this package spells them.
      env: { ...process.env, RUNYARD_CLIENT: "node" },
    });
    this.#server = server;
    this.#pipes = [server.stdin, server.stdout, server.stderr] as Socket[];
    let printed = "";
    server.stderr.setEncoding("utf8").on("data", (text) => {
      printed = (printed + text).slice(-MAX_PRINTED);
    });
    // A write fails only when the server has ended, which `close` reports.
    server.stdin.on("error", () => {});
    server.stdin.write(firstLine);
    server.on("error", (error) => {
      const advice = "Put runyard on PATH, or give its path as `command`";
      this.#fail(`cannot start ${command} (${error.message}). ${advice}`, "unavailable");
    });
    this.#ended = new Promise((resolve) => {
      server.on("close", (code, signal) => {
        this.#fail(`the sandbox's server ended (${signal ?? code}). ${printed}`.trim(), "closed");
        resolve();
      });
    });
    // Newer versions of `readline` also end a line at U+2028, which JSON leaves as it is.
    let start = "";
    server.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = start + lines[0];
      start = lines.pop()!;
      for (const line of lines) this.#receive(line);
    });
  }

  async request(
    method: string,
    params: object,
    signal?: AbortSignal,
    receiver?: Receiver,
  ): Promise<any> {
    signal?.throwIfAborted();
    if (this.#failure) throw this.#failure;
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    const abort = () => this.#cancel(id, signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject, receiver, context: new AsyncResource("runyard") });
        this.#holdProgram(true);
      });
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#pending.delete(id);
      if (this.#pending.size === 0 && !this.#failure) this.#holdProgram(false);
    }
  }

  /** Cancels what is pending, and waits for the server to end. */
  async close(): Promise<void> {
    this.#fail("the sandbox is closed. Open it again", "closed");
    this.#holdProgram(true);
    this.#server.stdin?.end();
    await this.#ended;
  }

  /** An idle sandbox does not keep Node running. The server ends when its input does. */
  #holdProgram(hold: boolean): void {
    for (const handle of [this.#server, ...this.#pipes]) handle[hold ? "ref" : "unref"]();
  }

  #send(message: object): void {
    const line = JSON.stringify({ jsonrpc: "2.0", ...message }, (_, value) => {
      if (typeof value !== "string" || value.isWellFormed()) return value;
      throw new RunyardError("a string holds half a surrogate pair", "invalid-input");
    });
    if (Buffer.byteLength(line) >= MAX_MESSAGE) {
      throw new RunyardError("a call may be 256 MiB as JSON. Send less at once", "too-large");
    }
    this.#server.stdin?.write(`${line}\n`);
  }

  #receive(line: string): void {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      // `command` is some other program. Its end fails the pending calls.
      this.#server.kill();
      return;
    }
    if (message.method) return this.#dispatch(message);
    const pending = this.#pending.get(message.id);
    if (!message.error) return pending?.resolve(message.result);
    const { code, ...data } = message.error.data;
    if (code === "host-failed" && pending?.thrown) return pending.reject(pending.thrown.error);
    const error = Object.assign(new RunyardError(message.error.message, code), data);
    pending?.receiver?.failed?.(error);
    pending?.reject(error);
  }

  #dispatch({ id, method, params }: any): void {
    if (method === "$/cancelRequest") return this.#serving.get(params.id)?.abort();
    const pending = this.#pending.get(params.request);
    // The request has been cancelled, and the server will stop waiting when it reads that.
    if (!pending?.receiver) return;
    const { receiver, context } = pending;
    if (method === "host.call") {
      void context.runInAsyncScope(() => this.#serve(id, params, receiver, pending));
      return;
    }
    try {
      context.runInAsyncScope(() => receiver.hear(method, params));
    } catch (error) {
      this.#cancel(params.request, error);
    }
  }

  async #serve(id: string, call: HostCall, receiver: Receiver, pending: Pending): Promise<void> {
    const controller = new AbortController();
    this.#serving.set(id, controller);
    try {
      const answer = await receiver.serve(call, controller.signal);
      if (!(answer instanceof Err)) return this.#send({ id, result: answer });
      const data = { value: answer.value };
      this.#send({ id, error: { code: CALL_FAILED, message: "it returned `err`", data } });
    } catch (error) {
      pending.thrown = { error };
      const message = (error instanceof Error ? String(error.message) : inspect(error))
        .slice(0, MAX_REASON)
        .toWellFormed();
      this.#send({ id, error: { code: CALL_FAILED, message } });
    } finally {
      this.#serving.delete(id);
    }
  }

  #cancel(id: number, reason: unknown): void {
    this.#send({ method: "$/cancelRequest", params: { id } });
    this.#pending.get(id)?.reject(reason);
    this.#pending.delete(id);
  }

  #fail(message: string, code: string): void {
    this.#failure ??= new RunyardError(message, code);
    for (const id of this.#pending.keys()) this.#cancel(id, this.#failure);
    for (const controller of this.#serving.values()) controller.abort();
  }
}

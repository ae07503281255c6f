// JSON-RPC with a `runyard serve` process.

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";

import { RunyardError } from "./error.js";

/** The server cannot tell whose request a longer line is. */
const MAX_MESSAGE = 256 << 20;
/** How much of the server's standard error is kept, to explain its end. */
const MAX_PRINTED = 4096;

interface Pending {
  resolve(result: unknown): void;
  reject(reason: unknown): void;
}

export class Connection {
  readonly #server: ChildProcess;
  readonly #pipes: Socket[];
  readonly #ended: Promise<void>;
  readonly #pending = new Map<number, Pending>();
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
    createInterface({ input: server.stdout }).on("line", (line) => this.#receive(line));
  }

  async request(method: string, params: object, signal?: AbortSignal): Promise<any> {
    signal?.throwIfAborted();
    if (this.#failure) throw this.#failure;
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    const abort = () => this.#cancel(id, signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject });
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
    let reply;
    try {
      reply = JSON.parse(line);
    } catch {
      // A server that was killed leaves half a line. Its end fails the pending calls.
      this.#server.kill();
      return;
    }
    const pending = this.#pending.get(reply.id);
    if (reply.error) pending?.reject(new RunyardError(reply.error.message, reply.error.data.code));
    else pending?.resolve(reply.result);
  }

  #cancel(id: number, reason: unknown): void {
    this.#send({ method: "$/cancelRequest", params: { id } });
    this.#pending.get(id)?.reject(reason);
  }

  #fail(message: string, code: string): void {
    this.#failure ??= new RunyardError(message, code);
    for (const id of this.#pending.keys()) this.#cancel(id, this.#failure);
  }
}

// Between JavaScript's values and the tagged JSON of plugins' calls, which needs no types to read.

import { camel } from "./encoding.js";
import { RunyardError } from "./error.js";

/** The keys and indexes that lead to a part of a value. */
export type Path = ReadonlyArray<string | number>;

/** Gives the tagged form of an object that is a resource, and `undefined` for any other. */
export type WriteResource = (value: object, path: Path) => object | undefined;
export type ReadResource = (tag: "$handle" | "$object", number: number, path: Path) => unknown;

/** Well within what the server parses. A value that contains itself stops here too. */
const MAX_DEPTH = 100;

const FLOATS: Record<string, number> = { NaN: NaN, inf: Infinity, "-inf": -Infinity };

export function refusal(path: Path, problem: string): RunyardError {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  const place = steps.join("").replace(/^\./, "").slice(0, 200);
  return new RunyardError(`\`${place}\` ${problem}`, "invalid-argument");
}

/** Whether the value has the right type is the server's to say. */
export function writeValue(value: unknown, resource: WriteResource, path: Path = []): unknown {
  if (value === undefined || value === null) return null;
  if (typeof value === "boolean" || typeof value === "string") return value;
  if (typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) : { $int: String(value) };
  }
  if (typeof value === "number") {
    if (Object.is(value, -0)) return { $float: "-0" };
    // A larger number may have been rounded, so it must not pass for an integer.
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : { $float: String(value) };
  }
  if (typeof value !== "object") throw refusal(path, `is a ${typeof value}, which WIT lacks`);
  if (path.length > MAX_DEPTH) throw refusal(path, "is nested too deeply, or contains itself");
  const tagged = resource(value, path);
  if (tagged) return tagged;
  if (value instanceof Uint8Array) return { $bytes: base64(value) };
  if (value instanceof ArrayBuffer) return { $bytes: base64(new Uint8Array(value)) };
  const inner = (item: unknown, step: string | number) => {
    return writeValue(item, resource, [...path, step]);
  };
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, inner);
  const members = Object.entries(value).map(([key, item]) => {
    // It would be read as a tag, with which data could name any handle.
    if (key.startsWith("$")) throw refusal([...path, key], "is unknown: no name in WIT has a $");
    return [key, inner(item, key)];
  });
  return Object.fromEntries(members);
}

export function readValue(json: any, resource: ReadResource, path: Path = []): unknown {
  if (json === null) return undefined;
  if (typeof json !== "object") return json;
  const inner = (item: unknown, step: string | number) => {
    return readValue(item, resource, [...path, step]);
  };
  if (Array.isArray(json)) return json.map(inner);
  const members = Object.entries<any>(json);
  const [tag, content] = members[0] ?? [];
  if (tag === "$int") return BigInt(content);
  if (tag === "$float") return FLOATS[content];
  if (tag === "$bytes") return new Uint8Array(Buffer.from(content, "base64"));
  if (tag === "$handle" || tag === "$object") return resource(tag, content, path);
  return Object.fromEntries(members.map(([key, item]) => [camel(key), inner(item, key)]));
}

/** A value as plain JSON has it, with strings for bytes and for the numbers that JSON lacks. */
export function plain(value: unknown): unknown {
  function replace(this: any, key: string, item: unknown): unknown {
    // `item` is what `toJSON` gave, which for a Buffer is a list of numbers.
    if (this[key] instanceof Uint8Array) return base64(this[key]);
    if (item instanceof Map || item instanceof Set) return [...item];
    if (typeof item === "bigint") {
      return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
    }
    if (typeof item !== "number" || Number.isFinite(item)) return item;
    return String(item).replace("Infinity", "inf");
  }
  return JSON.parse(JSON.stringify(value, replace) ?? "null");
}

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
}

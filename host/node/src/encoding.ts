// Between JavaScript's values and the JSON of `runyard serve`.

import * as schema from "./schema.js";

export type Type = string | readonly Type[];

const types: Record<string, { kind: string; fields: Record<string, Type> }> = schema.types;

export function snake(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** A WIT name, or its `snake_case` form, in `camelCase`. */
export function camel(name: string): string {
  return name.replace(/[-_](.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Renames an object's own keys, and leaves its values as they are. */
export function snakeKeys(value: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [snake(key), item]));
}

/** Makes an argument ready for JSON. Whatever is wrong with it is the server's to refuse. */
export function encode(value: unknown): unknown {
  if (value instanceof Uint8Array) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64");
  }
  if (Array.isArray(value)) return value.map(encode);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [snake(key), encode(item)]));
}

/** Reads a result. Only its type tells bytes from text. */
export function decode(type: Type, value: any): unknown {
  if (value === null || value === undefined) return undefined;
  if (typeof type !== "string") {
    if (type[0] === "option") return decode(type[1], value);
    return value.map((item: unknown) => decode(type[1], item));
  }
  if (type === "bytes") return Buffer.from(value, "base64");
  const named = types[type];
  if (!named || named.kind === "enum") return value;
  return Object.fromEntries(
    Object.entries(named.fields).map(([key, inner]) => [key, decode(inner, value[snake(key)])]),
  );
}

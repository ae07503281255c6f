// Between plain values and those of jco's bindings, as the schema directs.

import * as schema from "./schema.js";

/** @typedef {string | any[]} Type */
/** @type {Record<string, {kind: string, name: string, fields: Record<string, Type>}>} */
const types = schema.types;

/** A failure. `code` is its kind as the WIT spells it, such as `not-found` or `denied`. */
export class RunyardError extends Error {
  name = "RunyardError";

  /** @param {string} message */
  constructor(message, code = "other") {
    super(message);
    this.code = code;
  }
}

/**
 * @template {keyof import("./contract.js").Contract} Name
 * @param {Name} name
 * @param {any} raw the interface's bindings
 * @returns {import("./contract.js").Contract[Name]}
 */
export function wrap(name, raw) {
  /** @type {any} */
  const functions = {};
  for (const [method, { params, result }] of Object.entries(schema.interfaces[name])) {
    functions[method] = (/** @type {unknown[]} */ ...values) => {
      /** @type {any[]} */
      const made = [];
      try {
        const given = Object.values(params).map((type, i) => lower(type, values[i], raw, made));
        return lift(result, raw[method](...given));
      } catch (/** @type {any} */ thrown) {
        if (!thrown.payload) throw thrown;
        const { message, code } = lift("error", thrown.payload);
        throw new RunyardError(message, code);
      } finally {
        made.forEach(free);
      }
    };
  }
  return functions;
}

/** @type {(type: Type, value: any, raw: any, made: any[]) => any} */
function lower(type, value, raw, made) {
  if (Array.isArray(type)) {
    if (type[0] === "option") return value == null ? undefined : lower(type[1], value, raw, made);
    return [...value].map((item, i) => lower(type[type[0] === "tuple" ? i + 1 : 1], item, raw, made));
  }
  if (type === "u64" || type === "s64") return BigInt(value);
  if (type === "bool") return Boolean(value);
  const named = types[type];
  if (!named || named.kind === "enum") return value;
  const unknown = Object.keys(value).find((key) => !Object.hasOwn(named.fields, key));
  if (unknown) throw new TypeError(`${named.name} has no \`${unknown}\``);
  const fields = Object.entries(named.fields)
    .filter(([key]) => named.kind === "record" || value[key] !== undefined)
    .map(([key, inner]) => [key, lower(inner, value[key], raw, made)]);
  if (named.kind === "record") return Object.fromEntries(fields);
  if (named.kind === "variant") return { tag: fields[0][0], val: fields[0][1] };
  const options = new raw[named.name]();
  made.push(options);
  for (const [key, item] of fields) options[`set${key[0].toUpperCase()}${key.slice(1)}`](item);
  return options;
}

/** @type {(type: Type, value: any) => any} */
function lift(type, value) {
  if (value === undefined) return undefined;
  if (Array.isArray(type)) {
    return type[0] === "option" ? lift(type[1], value) : [...value].map((one) => lift(type[1], one));
  }
  if (type === "u64" || type === "s64") return Number(value);
  if (type === "error") return value.tag === "other" ? value.val : { code: value.tag, message: value.val };
  const named = types[type];
  if (!named || named.kind === "enum") return value;
  const read = (/** @type {string} */ key) => (named.kind === "getters" ? value[key]() : value[key]);
  const fields = Object.entries(named.fields).map(([key, inner]) => [key, lift(inner, read(key))]);
  if (named.kind === "getters") free(value);
  return Object.fromEntries(fields);
}

/**
 * The host limits handles, and the collector may be slow to free them.
 * @param {any} resource
 */
function free(resource) {
  resource[Symbol.dispose ?? Symbol.for("dispose")]();
}

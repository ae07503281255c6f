// The agent's imports in jco's forms, built from the package's description of the WIT.

import { errorCases, interfaces, types } from "runyard/schema";

/** What was set on each options resource. */
const SET = Symbol("set");

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** A class for each resource: setters that gather options, or getters over a result. */
const classes = mapValues(types, ({ kind, fields }) => {
  if (kind !== "options" && kind !== "getters") return undefined;
  class Resource {
    constructor(values = {}) {
      this[SET] = values;
    }
  }
  for (const [key, type] of Object.entries(fields)) {
    const name = kind === "getters" ? key : `set${key[0].toUpperCase()}${key.slice(1)}`;
    Resource.prototype[name] = function (value) {
      if (kind === "getters") return toGuest(type, this[SET][key]);
      this[SET][key] = fromGuest(value);
    };
  }
  return Resource;
});

function fromGuest(value) {
  // A guest may ask for "all" with the largest u64, which no number holds.
  if (typeof value === "bigint") return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
  if (typeof value !== "object" || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) return value.map(fromGuest);
  if ("tag" in value) return { [value.tag]: value.val };
  return value[SET] ?? mapValues(value, fromGuest);
}

function toGuest(type, value) {
  if (value === undefined) return undefined;
  if (Array.isArray(type)) {
    return type[0] === "option" ? toGuest(type[1], value) : value.map((one) => toGuest(type[1], one));
  }
  if (type === "u64" || type === "s64") return BigInt(value);
  if (type === "error") {
    const { code, message } = value;
    return errorCases.includes(code) ? { tag: code, val: message } : { tag: "other", val: value };
  }
  if (classes[type]) return new classes[type](value);
  if (types[type]?.kind !== "record") return value;
  return mapValues(types[type].fields, (inner, key) => toGuest(inner, value[key]));
}

/** `call(interface, method, values)` must block, and return `{result}` or `{error}`. */
export function makeImports(call) {
  const imports = { "runyard:sandbox/types": {} };
  for (const [name, functions] of Object.entries(interfaces)) {
    imports[`runyard:sandbox/${name}`] = mapValues(functions, (signature, method) => (...values) => {
      const { result, error } = call(name, method, values.map(fromGuest));
      if (error) throw Object.assign(new Error(error.message), { payload: toGuest("error", error) });
      return toGuest(signature.result, result);
    });
  }
  for (const [type, { interface: owner, name }] of Object.entries(types)) {
    if (classes[type]) imports[`runyard:sandbox/${owner}`][name] = classes[type];
  }
  return imports;
}

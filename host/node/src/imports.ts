// The objects of this program that serve a plugin's imports.

import type { HostCall } from "./connection.js";
import { camel } from "./encoding.js";
import { RunyardError } from "./error.js";
import type { PluginImport } from "./plugin-types.js";

export class Imports {
  /** By the full name of each import. */
  readonly #providers = new Map<string, object>();
  readonly #classes = new Set<Function>();
  /** The resources that the plugin holds or has been lent, by their numbers. */
  readonly #objects = new Map<number, any>();
  #lastNumber = 0;

  /** Fails with all that the given objects lack. The server names a whole missing import. */
  constructor(file: string, wanted: readonly PluginImport[], given: Record<string, object>) {
    const missing: string[] = [];
    for (const { name, functions, resources } of wanted) {
      const keys = [name, name.split("@")[0], camel(name), className(name)];
      const key = keys.find((key) => Object.hasOwn(given, key) && given[key] !== undefined);
      if (key === undefined) continue;
      const provider = given[key];
      this.#providers.set(name, provider);
      const lacks = (what: string) => missing.push(`${what} in ${JSON.stringify(key)}`);
      for (const resource of resources) {
        const found = classOf(provider, resource);
        if (isClass(found)) this.#classes.add(found);
        else lacks(`class ${className(resource)}`);
      }
      for (const each of functions) {
        const lack = lacking(provider, name, each);
        if (lack) lacks(lack);
      }
    }
    if (missing.length > 0) {
      const names = missing.join(", ");
      const message = `${file} imports functions that \`imports\` lacks: ${names}. Add them`;
      throw new RunyardError(message, "invalid-agent");
    }
  }

  get names(): string[] {
    return [...this.#providers.keys()];
  }

  /** Whether a value is an instance of a class that serves a resource. */
  isResource(value: object): boolean {
    for (const each of this.#classes) if (value instanceof each) return true;
    return false;
  }

  /** Keeps an object for the plugin, and returns its number. */
  hold(value: object): number {
    this.#objects.set(++this.#lastNumber, value);
    return this.#lastNumber;
  }

  held(number: number): object {
    return this.#objects.get(number);
  }

  release(number: number): void {
    this.#objects.delete(number);
  }

  releaseAll(): void {
    this.#objects.clear();
  }

  /** Calls what the plugin asks for, with `values` in place of its encoded arguments. */
  async call(call: HostCall, values: any[]): Promise<unknown> {
    const provider: any = this.#providers.get(call.target);
    const name = camel(call.function ?? "");
    const [self, ...rest] = values;
    switch (call.kind) {
      case "constructor":
        return new (classOf(provider, call.resource!))(...values);
      case "static":
        return classOf(provider, call.resource!)[name](...values);
      case "method":
        return self[name](...rest);
      case "drop":
        this.release(call.arguments[0].$object);
        return (self[Symbol.asyncDispose] ?? self[Symbol.dispose])?.call(self);
      default:
        if (isItself(provider, call.target, call.function!)) return provider(...values);
        return provider[name](...values);
    }
  }
}

/** A function that a world itself imports needs no object around it. */
function isItself(provider: object, target: string, name: string): boolean {
  return typeof provider === "function" && target === name;
}

/** How JavaScript writes a function of the WIT, such as `[method]cart.put`, if it is missing. */
function lacking(provider: object, target: string, full: string): string | undefined {
  const [, kind, resource, own] = /^\[(\w+)\]([^.]+)\.?(.*)$/.exec(full) ?? [];
  if (!kind) {
    return isItself(provider, target, full) || has(provider, camel(full)) ? undefined : camel(full);
  }
  const [found, shown, name] = [classOf(provider, resource), className(resource), camel(own)];
  if (!isClass(found)) return undefined;
  if (kind === "static" && !has(found, name)) return `${shown}.${name}`;
  if (kind === "method" && !has(found.prototype, name)) return `${shown}.prototype.${name}`;
  return undefined;
}

function isClass(value: any): boolean {
  return typeof value === "function" && value.prototype !== undefined;
}

function classOf(provider: any, resource: string): any {
  const name = className(resource);
  return has(provider, name) ? provider[name] : provider;
}

function className(resource: string): string {
  return camel(`-${resource}`);
}

/** A guest chooses the names that it imports, so what every object inherits must not count. */
function has(owner: any, name: string): boolean {
  const roots = [undefined, null, Object.prototype, Function.prototype];
  for (let place = owner; !roots.includes(place); place = Object.getPrototypeOf(place)) {
    if (!Object.hasOwn(place, name)) continue;
    return name !== "constructor" && typeof owner[name] === "function";
  }
  return false;
}

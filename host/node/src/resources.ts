// What a plugin's schemas say about its resources. A resource's schema has its WIT type as `title`.

import { camel } from "./encoding.js";
import type { JsonSchema, PluginTool } from "./plugin-types.js";
import type { Path } from "./values.js";

/** The type of the resource at a place in a value: `counter` or `borrow<counter>`. */
export function typeAt(root: JsonSchema | undefined, path: Path): string | undefined {
  const some = (schema?: JsonSchema) => schema?.anyOf?.[0] ?? schema;
  const inner = (schema: JsonSchema | undefined, step: string | number) => {
    if (typeof step === "number") return some(schema?.prefixItems?.[step] ?? schema?.items);
    const members = Object.entries<JsonSchema>(schema?.properties ?? {});
    return some(members.find(([key]) => camel(key) === camel(step))?.[1]);
  };
  return path.reduce(inner, some(root))?.title;
}

/** The methods of a resource that `maker` returned, by their names in JavaScript. */
export function methodsOf(
  tools: readonly PluginTool[],
  maker: PluginTool | undefined,
  resource: string | undefined,
): Map<string, string> {
  const all = tools.filter(({ name, parameters }) => {
    const isOwn = name.split(".").at(-2) === resource;
    return isOwn && typeAt(parameters, ["self"]) === `borrow<${resource}>`;
  });
  // Two interfaces may each have a resource of this name.
  const near = all.filter((tool) => tool.interface === maker?.interface);
  const found = near.length > 0 ? near : all;
  return new Map(found.map(({ name }) => [camel(name.split(".").at(-1)!), name]));
}

// Write Runyard agents in JavaScript. Each export is an interface of the WIT, in which options and
// results are plain objects, integers are numbers, and a failed call throws a RunyardError.

import { RunyardError } from "./calls.js";

export * from "./interfaces.js";
export { RunyardError };

/**
 * Makes the function that the component exports: `export const run = agent((task) => …)`.
 * What it throws becomes the agent's reason for failing, where a bare export would crash.
 *
 * @param {(task: string) => string | Promise<string>} work
 * @returns {(task: string) => Promise<string>}
 */
export function agent(work) {
  return async (task) => {
    try {
      return await work(task);
    } catch (error) {
      if (error instanceof RunyardError) throw error.message;
      throw error instanceof Error ? `${error}\n${inSources(error.stack ?? "")}` : String(error);
    }
  };
}

/**
 * A stack with the bundle's lines replaced by the sources', from the table of `bundle.config.js`.
 * @param {string} stack
 */
function inSources(stack) {
  /** @type {{file: string, lines: string[]} | undefined} */
  const origins = Reflect.get(globalThis, "runyardOrigins");
  return stack.replace(/@(.*):(\d+):\d+$/gm, (frame, path, line) => {
    const isBundled = origins && path.split("/").pop() === origins.file;
    const origin = isBundled && origins.lines[line - 1];
    return origin ? `@${origin}` : frame;
  });
}

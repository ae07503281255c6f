// Write Runyard agents in JavaScript. Each export is an interface of the WIT, in which options and
// results are plain objects, integers are numbers, and a failed call throws a RunyardError.

import * as rawFiles from "runyard:sandbox/files@1.0.0";
import * as rawInterpreter from "runyard:sandbox/interpreter@1.0.0";
import * as rawLog from "runyard:sandbox/log@1.0.0";
import * as rawModel from "runyard:sandbox/model@1.0.0";
import * as rawPackages from "runyard:sandbox/packages@1.0.0";
import * as rawProcess from "runyard:sandbox/process@1.0.0";
import * as rawSnapshots from "runyard:sandbox/snapshots@1.0.0";
import { RunyardError, wrap } from "./calls.js";

export { RunyardError };
export const files = wrap("files", rawFiles);
export const interpreter = wrap("interpreter", rawInterpreter);
export const log = wrap("log", rawLog);
export const model = wrap("model", rawModel);
export const packages = wrap("packages", rawPackages);
export const process = wrap("process", rawProcess);
export const snapshots = wrap("snapshots", rawSnapshots);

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
      throw error instanceof Error ? `${error}\n${error.stack}` : String(error);
    }
  };
}

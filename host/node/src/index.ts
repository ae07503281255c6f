export type * from "./agent-types.js";
export type * from "./contract.js";
export { Err, RunyardError } from "./error.js";
export type * from "./options.js";
export type * from "./plugin-types.js";
export { type Async, Sandbox } from "./sandbox.js";

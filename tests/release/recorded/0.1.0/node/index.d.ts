export type * from "./contract.js";
export { RunyardError } from "./error.js";
export type * from "./options.js";
export { type Async, Sandbox } from "./sandbox.js";

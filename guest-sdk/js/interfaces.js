// Generated from the WIT by `cargo xtask generate`. Do not edit.

import * as rawFiles from "runyard:sandbox/files@1.1.0";
import * as rawPackages from "runyard:sandbox/packages@1.1.0";
import * as rawProcess from "runyard:sandbox/process@1.1.0";
import * as rawInterpreter from "runyard:sandbox/interpreter@1.1.0";
import * as rawSnapshots from "runyard:sandbox/snapshots@1.1.0";
import * as rawModel from "runyard:sandbox/model@1.1.0";
import * as rawLog from "runyard:sandbox/log@1.1.0";
import * as rawTools from "runyard:sandbox/tools@1.1.0";
import * as rawUser from "runyard:sandbox/user@1.1.0";
import { wrap } from "./calls.js";

export const files = wrap("files", rawFiles);
export const packages = wrap("packages", rawPackages);
export const process = wrap("process", rawProcess);
export const interpreter = wrap("interpreter", rawInterpreter);
export const snapshots = wrap("snapshots", rawSnapshots);
export const model = wrap("model", rawModel);
export const log = wrap("log", rawLog);
export const tools = wrap("tools", rawTools);
export const user = wrap("user", rawUser);

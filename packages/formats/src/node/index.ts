export { isArchive } from "../archive/index.js";
export { type OpenRunOptions, openRun } from "./open-run.js";

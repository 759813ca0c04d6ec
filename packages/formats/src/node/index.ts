export { isArchive } from "../archive/index.js";
export { listRuns, type OpenRunOptions, openRun } from "./open-run.js";

export { isArchive } from "../archive/index.js";
export { writeNamedFile } from "../export/named-file.js";
export { listRuns, type OpenRunOptions, openRun } from "./open-run.js";

export { type OpenRunOptions, openRun } from "./open-run.js";

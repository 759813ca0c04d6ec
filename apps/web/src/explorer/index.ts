// The viewer's other half: what holds the runs and answers the page, in the server or in the page's worker.
export type { Details, Frame, LaneInfo, Overview, Progress, Reply, RunInfo, WaitEntry } from "./explorer.js";
export { Explorer } from "./explorer.js";
export type { LaneId, Method, Request } from "./requests.js";

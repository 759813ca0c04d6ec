// The viewer's other half: what holds the runs and answers the page, in the server or in the page's workers.
export { droppedFiles } from "../local/files.js";
export { answerOver, type Backend, type FromWorker, Remote, reportingTo, type ToWorker } from "./channel.js";
export { Dispatcher } from "./dispatcher.js";
export { Explorer, type Reply } from "./explorer.js";
export type { Details, Frame, LaneInfo, Overview, Progress, RunInfo, WaitEntry } from "./replies.js";
export type { LaneId, Method, Request } from "./requests.js";

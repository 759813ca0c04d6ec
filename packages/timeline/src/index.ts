export { Timeline } from "./timeline.js";
export { callPathTotals } from "./totals.js";

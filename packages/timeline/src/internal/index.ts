export { alignment } from "../align.js";
export { type Chain, findChain, type Wait } from "../cause.js";
export { READABLE_RANKS, ranksAround, ranksOfInstance } from "../focus.js";
export { criticalPathIn, findLinks, type Links, type Message, type Point } from "../links.js";
export { drawing, drawPicture, type LegendEntry, type Picture, type TimeProfile, timeProfile } from "../picture.js";
export { type Call, type Inspection, inspect, type Probe, probe } from "../probe.js";
export {
  forEachStretch,
  type RankRange,
  type Row,
  rangeOf,
  rankRows,
  ranksIn,
  ranksPerRow,
  WAIT_STEPS,
} from "../rows.js";
export { type Cursor, type Match, nextMatch } from "../search.js";
export { type StepsInSight, stepRange, stepsIn } from "../steps.js";
export { TimeBase, type TimeRange } from "../time-base.js";
export { type Thread, Timeline } from "../timeline.js";
export { type CallPathTotals, summingCallPaths, summingWaits } from "../totals.js";
export { type Matrix, Traffic } from "../traffic.js";
export { inSlices } from "../work.js";

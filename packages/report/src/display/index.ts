// What the viewer's page takes from this package. It is built from these sources, so this is not among the exports.
export { COLOURS, channelsOf, inkOn, rampColour } from "../charts/palette.js";
export { formatTime, timeTicks } from "../charts/ticks.js";
export {
  analysisTitle,
  FigureView,
  FindingBody,
  FindingHead,
  idInWords,
  Problem,
  SectionBody,
  Swatch,
  Warnings,
} from "../html/parts.js";
export { STYLE } from "../html/style.js";
export type { ProfileEntry, ProfileView, TreeNode } from "../session/call-tree.js";
export type { Details, Frame, LaneInfo, Overview, Progress, Reply, RunInfo, WaitEntry } from "../session/explorer.js";
export type { LaneId, Method, Request } from "../session/requests.js";
export type { Section } from "../session/section.js";
export type { Chain, Wait } from "../timeline/cause.js";
export { READABLE_RANKS, ranksAround, ranksOfInstance } from "../timeline/focus.js";
export type { Point } from "../timeline/links.js";
export type { LegendEntry } from "../timeline/picture.js";
export type { Probe } from "../timeline/probe.js";
export { forEachStretch, type Row, rankRows, WAIT_STEPS } from "../timeline/rows.js";
export type { RankRange, TimeRange } from "../timeline/timeline.js";
export type { Matrix } from "../timeline/traffic.js";

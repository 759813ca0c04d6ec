// What only rankscope's own packages need. It may change in any release.
export type { Layouts } from "../contracts/collector.js";
export type { TaskOutput } from "../contracts/executor.js";
export { LIMITS } from "../limits.js";
export {
  ACCESSES,
  CALLS,
  COLLECTIVES,
  LAUNCHES,
  type Operations,
  RECEIVES,
  SENDS,
  SHARES,
  TEAM_SYNCS,
} from "../model/communication.js";
export {
  deviceWaitOf,
  isAsynchronousCopy,
  isCommunicationKernel,
  isLaunchName,
  streamWorkOf,
} from "../model/devices.js";
export { sliceBatch } from "../model/events.js";
export { SEGMENT_ROWS } from "../model/segments.js";
export type { TimeMaps } from "../model/time-map.js";
export type { Extent, Repairs } from "../model/trace.js";
export { outputsOf } from "../run/analyze.js";
export { LACKS_CONTEXT, lacksContext } from "../run/context.js";
export { type Crowding, crowdingOf } from "../run/crowding.js";
export {
  checkedOptions,
  checkRules,
  type OptionRules,
  RULES,
  SELECTION_RULES,
  SETTINGS_RULES,
} from "../run/options.js";
export { type Program, programsOf } from "../run/programs.js";
export { callAt, functionAt, functionPaths, isSampled, isUnnamed, namedCaller, plainName } from "../run/prose.js";
export { resolveScope, selectedWindow } from "../run/scope.js";
export { productionViews } from "../run/steady.js";
export { orderedPairs } from "../statistics.js";
export { BlockShape, type Layout } from "../store/block.js";
export { Column, IntColumn } from "../store/column.js";
export { PagedTable } from "../store/row-table.js";
export type { Rows } from "../store/row-writer.js";

// What only rankscope's own packages need. It may change in any release.
export type { Layouts } from "../contracts/collector.js";
export type { Cluster, Executor, Job, Task, TaskOutput } from "../contracts/executor.js";
export { folderOf, joinPath, nameOf } from "../contracts/files.js";
export { loadPortable } from "../contracts/portable.js";
export { rowAt } from "../contracts/table.js";
export { messageOf } from "../errors.js";
export { capitalised, formatList, shellWord, shortName } from "../format.js";
export { createMemory, instantiate } from "../kernel.js";
export { COUNTER_COVERAGE, COUNTER_RULES, type CounterQuantity, type CounterRule } from "../keys/counters.js";
export {
  CALL_PATH_DETAIL,
  CALL_SITES,
  type CallSite,
  MESSAGE_PAIRS,
  MESSAGE_TOTALS,
  type MessagePairs,
  type MessageTotals,
  UNKNOWN_CALLERS,
  USER_EVENTS,
  type UserEvents,
} from "../keys/profile-data.js";
export { EXECUTABLES, EXTENTS, type Extents, SEGMENTS } from "../keys/run.js";
export { WAITS } from "../keys/waits.js";
export { checkLimit, LIMITS } from "../limits.js";
export {
  ACCESSES,
  Access,
  CALLS,
  COLLECTIVES,
  type Instances,
  LAUNCHES,
  MATCHED_COLLECTIVES,
  MATCHED_RECEIVES,
  MATCHED_SENDS,
  type Operations,
  RECEIVES,
  SENDS,
  SHARES,
  TEAM_SYNCS,
} from "../model/communication.js";
export { communicatorSize, firstLocations } from "../model/definitions.js";
export {
  deviceWaitOf,
  isAsynchronousCopy,
  isCommunicationKernel,
  isLaunchName,
  streamWorkOf,
} from "../model/devices.js";
export { BATCH_CAPACITY, createBatch, sliceBatch } from "../model/events.js";
export { comparableName, withoutSignature } from "../model/function-name.js";
export { isBuffered, isSynchronous, Mark } from "../model/kinds.js";
export { callKindOf, isMpiCall, isMpiName } from "../model/mpi.js";
export { ProfileTableBuilder } from "../model/profile.js";
export { Scope } from "../model/scope.js";
export { callerOf, firstSegment, SEGMENT_ROWS, type Segments } from "../model/segments.js";
export { minShareOf } from "../model/settings.js";
export type { TimeMap, TimeMaps } from "../model/time-map.js";
export type { Decoded, DecodeLocation, Decoder, Extent, Repairs } from "../model/trace.js";
export { pause } from "../pause.js";
export { checkInputCount, flagOf, outputsOf, parseOptions } from "../run/analyze.js";
export { consistentPart } from "../run/consistent.js";
export { LACKS_CONTEXT, lacksContext } from "../run/context.js";
export { type Crowding, crowdingOf } from "../run/crowding.js";
export { fileOf } from "../run/file-families.js";
export { OUTSIDE, regionNameAt, sourceOf } from "../run/names.js";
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
export { findRegions, resolveScope, selectedSeconds, selectedWindow } from "../run/scope.js";
export { productionViews, type SteadyPart, steadyPart } from "../run/steady.js";
export { firstNear, firstWhere } from "../search.js";
export { median, orderedPairs, sum } from "../statistics.js";
export { type BlockColumns, type ColumnType, type Layout, type Page, pageTypeOf } from "../store/block.js";
export { type Column, IntColumn } from "../store/column.js";
export { grown } from "../store/grown.js";
export { PageCache } from "../store/page-cache.js";
export { BLOCK_ROWS, BLOCK_SHIFT, ROW_MASK } from "../store/page-format.js";
export { createTable, PagedTable, type SharedTable } from "../store/row-table.js";
export { RowPacker } from "../store/row-writer.js";
export { joinRows, type Rows, rebaseRows, recycle } from "../store/rows.js";
export { type SharedStore, Store } from "../store/store.js";
export { suggestion } from "../suggest.js";

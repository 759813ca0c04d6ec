export type { BarChart, Chart, GraphChart, HeatmapChart, LineChart } from "./contracts/chart.js";
export type { Collected, Collector, CollectorContext, CollectorOutput, EventVisitor } from "./contracts/collector.js";
export type { Executor, Job, Task } from "./contracts/executor.js";
export {
  type FileEntry,
  type Files,
  folderOf,
  joinPath,
  nameOf,
  type OpenFile,
  readBytes,
  streamBytes,
} from "./contracts/files.js";
export type { Host, Outputs, Sink, WriteFile } from "./contracts/host.js";
export { type Key, key } from "./contracts/key.js";
export {
  type Analysis,
  type AnalysisContext,
  type Candidate,
  defineAnalysis,
  type Exporter,
  type Plugin,
  type Provider,
  type Reader,
  type Run,
  type RunData,
} from "./contracts/plugin.js";
export { loadPortable, type Portable, portable } from "./contracts/portable.js";
export type {
  Cell,
  ColumnFormat,
  Finding,
  Outcome,
  Remedy,
  Result,
  Table,
  TableColumn,
  Unit,
  Warning,
} from "./contracts/result.js";
export { rowAt, rowCount, rowsOf, table } from "./contracts/table.js";
export { InputError, isInputError, messageOf } from "./errors.js";
export {
  capitalised,
  formatBytes,
  formatBytesPerSecond,
  formatCallPath,
  formatCount,
  formatList,
  formatPercent,
  formatRanks,
  formatSeconds,
  plural,
  shellWord,
  shortName,
} from "./format.js";
export { COUNTER_COVERAGE, COUNTER_RULES, type CounterQuantity, type CounterRule } from "./keys/counters.js";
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
} from "./keys/profile-data.js";
export { REPLAY, type Replay } from "./keys/replay.js";
export { COMMUNICATION, EXECUTABLES, EXTENTS, type Extents, PROFILE, SCOPE, SEGMENTS } from "./keys/run.js";
export { LOOPS, type Loop, type Loops, STEPS, type Steps } from "./keys/steps.js";
export {
  CRITICAL_PATH,
  type CriticalPath,
  PATTERNS,
  type PatternName,
  WAIT_STATES,
  WAITS,
  type WaitStates,
} from "./keys/waits.js";
export { checkLimit } from "./limits.js";
export { CallTree, ROOT } from "./model/call-tree.js";
export { Access, CANCELLED, type Communication, type Instances } from "./model/communication.js";
export {
  type Communicator,
  type Counter,
  communicatorSize,
  type Definitions,
  firstLocations,
  type Location,
  type Paradigm,
  type Region,
  RegionTable,
  type SystemTree,
} from "./model/definitions.js";
export { EventLog, traceFromLogs } from "./model/event-log.js";
export { createBatch, type EventBatch, EventKind, Mark } from "./model/events.js";
export { comparableName, withoutSignature } from "./model/function-name.js";
export { CallKind, CollectiveOp, callKindOf, isMpiCall, isMpiName } from "./model/mpi.js";
export type { Dimension, Placement, Topology } from "./model/placement.js";
export {
  type Profile,
  ProfileBuilder,
  type ProfileTable,
  ProfileTableBuilder,
  type ProfileValues,
} from "./model/profile.js";
export type { Scope, Selection } from "./model/scope.js";
export { callerOf, firstSegment, type Segments } from "./model/segments.js";
export { minShareOf, type Settings } from "./model/settings.js";
export type { TimeMap } from "./model/time-map.js";
export type { Decoded, DecodeLocation, Decoder, Trace } from "./model/trace.js";
export { pause } from "./pause.js";
export { type AnalysisRequest, analyze, checkInputCount, flagOf, parseOptions } from "./run/analyze.js";
export { consistentPart } from "./run/consistent.js";
export { callPathNamer, OUTSIDE, regionNameAt, sourceOf } from "./run/names.js";
export { findRegions, selectedSeconds } from "./run/scope.js";
export { type SteadyPart, steadyPart } from "./run/steady.js";
export { firstWhere } from "./search.js";
export { median, sum } from "./statistics.js";
export { BLOCK_SHIFT, ROW_MASK } from "./store/block.js";
export { grown } from "./store/grown.js";
export { createTable, type RowTable } from "./store/row-table.js";
export { RowWriter } from "./store/row-writer.js";
export { Store } from "./store/store.js";
export { suggestion } from "./suggest.js";

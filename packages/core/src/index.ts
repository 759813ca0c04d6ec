export type { BarChart, Chart, GraphChart, HeatmapChart, LineChart } from "./contracts/chart.js";
export type { Collected, Collector, CollectorContext, CollectorOutput, EventVisitor } from "./contracts/collector.js";
export { type FileEntry, type Files, type OpenFile, readBytes, streamBytes } from "./contracts/files.js";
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
export { type Portable, portable } from "./contracts/portable.js";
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
export { rowCount, rowsOf, table } from "./contracts/table.js";
export { InputError, isInputError } from "./errors.js";
export {
  formatBytes,
  formatBytesPerSecond,
  formatCallPath,
  formatCount,
  formatPercent,
  formatRanks,
  formatSeconds,
  plural,
} from "./format.js";
export { REPLAY, type Replay } from "./keys/replay.js";
export { COMMUNICATION, PROFILE, SCOPE } from "./keys/run.js";
export { LOOPS, type Loop, type Loops, STEPS, type Steps } from "./keys/steps.js";
export {
  CRITICAL_PATH,
  type CriticalPath,
  DELAY_COSTS,
  type DelayCost,
  PATTERNS,
  type PatternName,
  WAIT_STATES,
  type WaitStates,
} from "./keys/waits.js";
export { CallTree, ROOT } from "./model/call-tree.js";
export type { Communication } from "./model/communication.js";
export {
  type Communicator,
  type Counter,
  type Definitions,
  type Location,
  type Paradigm,
  type Region,
  RegionTable,
  type SystemTree,
} from "./model/definitions.js";
export { EventLog, traceFromLogs } from "./model/event-log.js";
export type { EventBatch } from "./model/events.js";
export { CANCELLED, CallKind, EventKind } from "./model/kinds.js";
export { CollectiveOp } from "./model/mpi.js";
export type { Dimension, Placement, Topology } from "./model/placement.js";
export { type Profile, ProfileBuilder, type ProfileTable, type ProfileValues } from "./model/profile.js";
export type { Scope, Selection } from "./model/scope.js";
export type { Settings } from "./model/settings.js";
export type { Trace } from "./model/trace.js";
export { type AnalysisRequest, analyze } from "./run/analyze.js";
export { callPathNamer } from "./run/names.js";
export type { RowTable } from "./store/row-table.js";
export { RowWriter } from "./store/row-writer.js";

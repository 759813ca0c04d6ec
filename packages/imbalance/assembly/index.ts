// The kernel of the delay costs. A sweep is begin, addLocation for each, prepare, advance until it ends, handOver
// and report. What is handed over is settled by another instance.
import { Location } from "./location";
import { Call, Segment, Sync, Table, Wait, Window } from "./rows";
import { Sweep } from "./sweep";
import { Totals } from "./totals";
import { Walk } from "./walk";

let locations!: Location[];
/**
 * For the location that is added next: the first row and the end of each `Table`, the row of each at which the sweep
 * starts, its `waitsFrom` with the first wait from there, and the first and the end of the waits to share.
 */
const extents = memory.data(19 * 4);
let zero!: Totals;
let sweep!: Sweep;
let callPathCount: i32 = 0;
let chunkShift: i32 = 0;

/** Returns where to write `extents`. */
export function begin(callPaths: i32, shift: i32): usize {
  locations = [];
  zero = Totals.zero(callPaths);
  callPathCount = callPaths;
  chunkShift = shift;
  return extents;
}

function extent(at: i32): i32 {
  return load<i32>(extents + 4 * at);
}

function windowOn<Row>(table: Table): Window<Row> {
  return new Window<Row>(
    table,
    locations.length,
    extent(2 * table),
    extent(2 * table + 1),
    extent(10 + table),
    chunkShift,
  );
}

export function addLocation(start: f64, group: i32, isServer: bool, initCall: i32, initCompletion: f64): void {
  const calls = windowOn<Call>(Table.Calls);
  const walk = new Walk(calls, windowOn<Segment>(Table.Segments), windowOn<Wait>(Table.Waits), start, zero.keep());
  const collectives = windowOn<Sync>(Table.Collectives);
  const teamSyncs = windowOn<Sync>(Table.TeamSyncs);
  walk.begin();
  const location = new Location(
    locations.length,
    group,
    isServer,
    walk,
    collectives,
    teamSyncs,
    initCall,
    initCompletion,
    zero,
  );
  location.waitsFrom = extent(15);
  location.nextWait = min(extent(16), extent(17));
  location.firstWait = extent(17);
  location.endWait = extent(18);
  locations.push(location);
}

/** The slab begins at the time `from`. Unless that is finite, no cost leaves it. */
export function prepare(periods: i32, patterns: i32, rounding: f64, meetsWhole: bool, from: f64): void {
  sweep = new Sweep(locations, zero, callPathCount, periods, patterns, rounding, meetsWhole, from);
}

/** Takes some waits, and says whether more may be left. */
export function advance(waits: i32): bool {
  for (let wait = 0; wait < waits; wait++) if (!sweep.step()) return false;
  return true;
}

/** Takes what a later slab has reported to `reportRate`. */
export function inherit(ofThreads: bool, row: i32, rate: f64): void {
  sweep.charges.inherit(ofThreads, row, rate);
}

/** Charges the log, whose pieces with the host hold that many waits from another instance. */
export function settle(furtherWaits: i32): void {
  sweep.charges.length += furtherWaits;
  sweep.charges.settle();
}

/** Gives all of the log to the host, and returns how many waits it holds. */
export function handOver(): i32 {
  sweep.charges.log.flush();
  return sweep.charges.length;
}

export function firstLogged(location: i32): i32 {
  return sweep.charges.firstLogged[location];
}

export function isOpen(): bool {
  return sweep.charges.isOpen;
}

/** Reports the charges, and returns the ticks that servers waited. */
export function report(): f64 {
  sweep.charges.report();
  return sweep.serverTicks;
}

// The kernel of the delay costs. A sweep is begin, addLocation for each, prepare, advance until it ends, and finish.
import { Location } from "./location";
import { Call, Segment, Sync, Table, Wait, Window } from "./rows";
import { Sweep } from "./sweep";
import { Totals } from "./totals";
import { Walk } from "./walk";

let locations!: Location[];
/**
 * For the location that is added next: the first row and the end of each `Table`, the row of each at which the sweep
 * starts, and the first and the end of the waits to share.
 */
const extents = memory.data(17 * 4);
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
  location.nextWait = extent(15);
  location.endWait = extent(16);
  locations.push(location);
}

export function prepare(periods: i32, patterns: i32, rounding: f64, meetsWhole: bool): void {
  sweep = new Sweep(locations, zero, callPathCount, periods, patterns, rounding, meetsWhole);
}

/** Takes some waits, and says whether more may be left. */
export function advance(waits: i32): bool {
  for (let wait = 0; wait < waits; wait++) if (!sweep.step()) return false;
  return true;
}

/** Reports the charges, and returns the ticks that servers waited. */
export function finish(): f64 {
  sweep.charges.settle();
  sweep.charges.report();
  return sweep.serverTicks;
}

import {
  CallKind,
  COMMUNICATION,
  type Communication,
  callKindOf,
  createTable,
  firstLocations,
  isMpiCall,
  type Region,
  ROW_MASK,
  RowWriter,
  type Run,
} from "@rankscope/core";
import { ONE_SIDED } from "../keys.js";
import { CallOrder } from "./call-order.js";
import { byCallPath, hasCallsOf } from "./call-paths.js";
import { CollectiveRules } from "./collective-rules.js";
import { CHUNK_SHIFT, DEPENDENCES, Dependence, type Graph, INFERRED, Keeps } from "./dependence.js";
import { Meetings } from "./meetings.js";
import { addReceives, addSends, eachProbe } from "./message-rules.js";
import { Access, type OneSided } from "./one-sided.js";

function keepsOf(region: Region, { unmatched }: Communication): number {
  const kind = callKindOf(region);
  switch (kind) {
    case CallKind.Init:
    case CallKind.Finalize:
    case CallKind.File:
      return Keeps.OwnTime;
    case CallKind.Collective:
    case CallKind.NeighborCollective:
    case CallKind.CommunicatorCreation:
    case CallKind.Probe:
      return Keeps.AllIfNoRows;
    case CallKind.OneSided:
      return /win_(lock|wait|start|complete|fence|create|allocate|free)/i.test(region.name)
        ? Keeps.AllIfNoRows
        : Keeps.Nothing;
    case CallKind.Wait:
    case CallKind.Recv:
      return unmatched.sends + unmatched.receives > 0 ? Keeps.AllIfNoRows : Keeps.Nothing;
    default:
      return isMpiCall(kind) ? Keeps.Nothing : Keeps.OwnTime;
  }
}

/** A lock that is recorded, and was handed over by no one, waited only for the network. */
function addLocks(entries: CallOrder, { accesses }: OneSided, location: number, firstCall: number): void {
  for (let row = accesses.first[location]; row < accesses.end[location]; row++) {
    if (accesses.access.get(row) === Access.Lock) entries.add(firstCall + accesses.call.get(row), Dependence.None, 0);
  }
}

/** What each call of the run waits for. */
export async function buildGraph(run: Run): Promise<Graph> {
  const [communication, oneSided] = await Promise.all([run.get(COMMUNICATION), run.get(ONE_SIDED)]);
  const { calls, sends } = communication;
  const collectives = new CollectiveRules(communication, run.definitions.communicators);
  const meetings = new Meetings(
    communication,
    firstLocations(run.definitions),
    collectives.sizes.length,
    oneSided?.handovers,
  );
  const hasProbes = hasCallsOf(run, CallKind.Probe);
  const rows = createTable(run.host.store, DEPENDENCES);
  const writer = new RowWriter(DEPENDENCES);
  const entries = new CallOrder();
  const readers = new Int32Array(calls.nextRow >>> CHUNK_SHIFT);
  const hasWaitingSends = [CallKind.Send, CallKind.Ssend, CallKind.Issend].some((kind) => hasCallsOf(run, kind));

  for (let location = 0; location < calls.first.length; location++) {
    meetings.addTo(entries, location);
    collectives.addTo(entries, location);
    addReceives(entries, communication, location);
    addSends(entries, communication, location, hasWaitingSends);
    if (oneSided?.handovers) addLocks(entries, oneSided, location, calls.first[location]);
    if (hasProbes) {
      eachProbe(communication, location, (probe, send) =>
        entries.add(probe, Dependence.Call | INFERRED, sends.call.get(send)),
      );
    }
    writeSorted(entries, entries.take(calls.first[location], calls.end[location]), writer, readers);
    rows.append(writer.take().blocks);
  }
  meetings.release();

  const joinSizes = new Int32Array(collectives.sizes.length + meetings.sizes.length);
  joinSizes.set(collectives.sizes);
  joinSizes.set(meetings.sizes, collectives.sizes.length);
  const joinTimes = new Float64Array(joinSizes.length);
  joinTimes.set(collectives.latest);
  joinTimes.set(meetings.latest, collectives.sizes.length);
  const keeps = byCallPath(run, Keeps.OwnTime, (region) => keepsOf(region, communication));
  const kinds = byCallPath(run, CallKind.None, callKindOf);
  const { unmatched } = communication;
  const isDoubtful = (path: number): boolean =>
    keeps[path] === Keeps.AllIfNoRows &&
    (kinds[path] !== CallKind.Collective || communication.collectives.length === 0);
  const hasBlindCalls =
    unmatched.sends + unmatched.receives + unmatched.collectives > 0 || keeps.some((_, path) => isDoubtful(path));
  return { rows, joinSizes, joinTimes, readers, keeps, hasBlindCalls };
}

function writeSorted(
  { call, kind, value }: CallOrder,
  order: Int32Array,
  writer: RowWriter<typeof DEPENDENCES>,
  readers: Int32Array,
): void {
  for (let start = 0; start < order.length; start += ROW_MASK + 1) {
    const count = Math.min(ROW_MASK + 1, order.length - start);
    for (let at = 0; at < count; at++) writer.add();
    const { call: calls, on, kind: kinds } = writer.last;
    for (let at = 0; at < count; at++) {
      const entry = order[start + at];
      calls[at] = call[entry];
      on[at] = value[entry];
      kinds[at] = kind[entry];
      if ((kind[entry] & ~INFERRED) >= Dependence.Call) readers[value[entry] >>> CHUNK_SHIFT]++;
    }
  }
}

import {
  CallKind,
  COMMUNICATION,
  type Communication,
  callKindOf,
  createTable,
  firstLocations,
  isMpiCall,
  type Region,
  RowWriter,
  type Run,
} from "@rankscope/core";
import { CallOrder } from "./call-order.js";
import { CollectiveRules } from "./collective-rules.js";
import { DEPENDENCES, Dependence, type Graph, INFERRED, Keeps } from "./dependence.js";
import { Meetings } from "./meetings.js";
import { addReceives, addSends, eachProbe } from "./message-rules.js";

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

/** A value for each call path, from its region. Time in no region has `outside`. */
export function byCallPath(
  { callTree, definitions }: Run,
  outside: number,
  of: (region: Region) => number,
): Uint8Array {
  const byRegion = definitions.regions.map(of);
  return Uint8Array.from(callTree.region.subarray(0, callTree.length), (region) => byRegion[region] ?? outside);
}

export function hasCallsOf(run: Run, kind: CallKind): boolean {
  return byCallPath(run, CallKind.None, callKindOf).includes(kind);
}

/** What each call of the run waits for. */
export async function buildGraph(run: Run): Promise<Graph> {
  const communication = await run.get(COMMUNICATION);
  const { calls, sends } = communication;
  const collectives = new CollectiveRules(communication, run.definitions.communicators);
  const meetings = new Meetings(communication, firstLocations(run.definitions), collectives.sizes.length);
  const hasProbes = hasCallsOf(run, CallKind.Probe);
  const rows = createTable(run.host.store, DEPENDENCES);
  const writer = new RowWriter(DEPENDENCES);
  const entries = new CallOrder();

  for (let location = 0; location < calls.first.length; location++) {
    meetings.addTo(entries, location);
    collectives.addTo(entries, location);
    addReceives(entries, communication, location);
    addSends(entries, communication, location);
    if (hasProbes) {
      eachProbe(communication, location, (probe, send) =>
        entries.add(probe, Dependence.Call | INFERRED, sends.call.get(send)),
      );
    }
    writeSorted(entries, entries.take(calls.first[location], calls.end[location]), writer);
    rows.append(writer.take().blocks);
  }
  meetings.release();

  const joinSizes = new Int32Array(collectives.sizes.length + meetings.sizes.length);
  joinSizes.set(collectives.sizes);
  joinSizes.set(meetings.sizes, collectives.sizes.length);
  const keeps = byCallPath(run, Keeps.OwnTime, (region) => keepsOf(region, communication));
  const kinds = byCallPath(run, CallKind.None, callKindOf);
  const { unmatched } = communication;
  const isDoubtful = (path: number): boolean =>
    keeps[path] === Keeps.AllIfNoRows &&
    (kinds[path] !== CallKind.Collective || communication.collectives.length === 0);
  const hasBlindCalls =
    unmatched.sends + unmatched.receives + unmatched.collectives > 0 || keeps.some((_, path) => isDoubtful(path));
  return { rows, joinSizes, keeps, hasBlindCalls };
}

function writeSorted({ call, kind, value }: CallOrder, order: Int32Array, writer: RowWriter<typeof DEPENDENCES>): void {
  for (let index = 0; index < order.length; index++) {
    const entry = order[index];
    const at = writer.add();
    const { last } = writer;
    last.call[at] = call[entry];
    last.on[at] = value[entry];
    last.kind[at] = kind[entry];
  }
}

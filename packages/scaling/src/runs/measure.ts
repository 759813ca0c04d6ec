import {
  CallKind,
  CollectiveOp,
  CRITICAL_PATH,
  callKindOf,
  firstLocations,
  InputError,
  MESSAGE_TOTALS,
  PROFILE,
  ROOT,
  type Run,
  SCOPE,
  steadyPart,
} from "@rankscope/core";
import { type Collective, collectiveOf } from "@rankscope/ideal";
import { collectiveBytes, membersOf } from "../bytes.js";
import { entryOf } from "../collections.js";
import { Timeline } from "../timeline.js";

const AMOUNTS = [
  "seconds",
  "visits",
  "ownSeconds",
  "ownVisits",
  "mostVisits",
  "operations",
  "bytes",
  "members",
] as const;

/**
 * What a call path adds to one run. All of it grows in step with the number of iterations.
 * - `seconds`, `visits`: on the critical path of a trace, or the mean over the ranks of a profile. Over all call paths
 *   the seconds add up to the run time. A visit is an MPI call, or a stretch of computation between two.
 * - `ownSeconds`, `ownVisits`: what an average rank does itself. `mostVisits` is that of the busiest.
 * - `operations`: its messages or collectives, whose sizes add up to `bytes` and communicators to `members`.
 */
export type Amounts = Record<(typeof AMOUNTS)[number], number>;

export interface Part extends Amounts {
  readonly callPath: readonly string[];
  readonly isMpi: boolean;
  collective?: Collective;
}

/** By call path, so that runs can be joined. */
export type Parts = Map<string, Part>;

export const NOTHING: Readonly<Amounts> = Object.fromEntries(AMOUNTS.map((name) => [name, 0])) as Amounts;

class PartTable {
  readonly parts: Parts = new Map();
  private readonly byId: (Part | undefined)[];

  constructor(private readonly run: Run) {
    this.byId = new Array(run.callTree.length).fill(undefined);
  }

  at(id: number): Part {
    this.byId[id] ??= this.create(id);
    return this.byId[id];
  }

  private create(id: number): Part {
    const { callTree, definitions } = this.run;
    const callPath = callTree.names(id, definitions.regions);
    const isMpi = id !== ROOT && definitions.regions[callTree.region[id]].paradigm === "mpi";
    return entryOf(this.parts, callPath.join("\0"), () => ({ ...NOTHING, callPath, isMpi, collective: undefined }));
  }
}

function addSizes(
  { communication, run }: Timeline,
  location: number,
  partAt: (call: number) => Part | undefined,
): void {
  const { sends, receives, collectives } = communication;
  const add = (part: Part | undefined, bytes: number, members: number): void => {
    if (!part) return;
    part.operations++;
    part.bytes += bytes;
    part.members += members;
  };
  for (let row = sends.first[location]; row < sends.end[location]; row++) {
    add(partAt(sends.call.get(row)), sends.bytes.get(row), 0);
    add(partAt(sends.completeCall.get(row)), sends.bytes.get(row), 0);
  }
  for (let row = receives.first[location]; row < receives.end[location]; row++) {
    const send = receives.send.get(row);
    if (send >= 0) add(partAt(receives.completeCall.get(row)), sends.bytes.get(send), 0);
  }
  for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
    const part = partAt(collectives.completeCall.get(row));
    const members = membersOf(communication, row, run.definitions);
    add(part, collectiveBytes(communication, row, members), members);
    if (part) part.collective = collectiveOf(collectives.operation.get(row));
  }
}

async function partsOfTrace(run: Run, isWhole: boolean): Promise<Parts> {
  const timeline = await Timeline.of(run, isWhole);
  const { calls } = timeline.communication;
  const { ranks, locations } = run.definitions;
  const first = firstLocations(run.definitions);
  const table = new PartTable(run);
  const secondsPerTick = 1 / run.ticksPerSecond;
  const visits = new Float64Array(run.callTree.length);
  for (const [location, { rank }] of locations.entries()) {
    const share = location === first[rank] ? 1 / ranks : 0;
    if (share === 0 && !timeline.isOnCriticalPath(location)) continue;
    const visited: number[] = [];
    const visit = (callPath: number, ticks: number, critical: number): void => {
      const part = table.at(callPath);
      part.ownSeconds += ticks * secondsPerTick * share;
      if (visits[callPath]++ === 0) visited.push(callPath);
      if (critical === 0) return;
      part.seconds += critical * secondsPerTick;
      part.visits++;
    };
    timeline.walk(location, {
      compute: visit,
      call: (_, callPath, ticks, critical) => (ticks > 0 ? visit(callPath, ticks, critical) : undefined),
    });
    for (const callPath of visited) {
      const part = table.at(callPath);
      part.ownVisits += visits[callPath] * share;
      part.mostVisits = Math.max(part.mostVisits, visits[callPath]);
      visits[callPath] = 0;
    }
    const isReported = timeline.selector(location);
    addSizes(timeline, location, (call) =>
      call >= 0 && isReported(call) ? table.at(calls.callPath.get(call)) : undefined,
    );
  }
  // The path may start on a rank that entered MPI_Init after another had left it.
  const [from, to] = timeline.span;
  const lacking = [...table.parts.values()].reduce((rest, { seconds }) => rest - seconds, (to - from) * secondsPerTick);
  if (timeline.scope.isWhole && lacking > 1e-9) table.at(ROOT).seconds += lacking;
  return table.parts;
}

function collectiveNamed(name: string): Collective | undefined {
  const bare = name.toLowerCase().replace(/^p?mpi_|[^a-z]/g, "");
  const found = Object.entries(CollectiveOp).find(([operation]) => operation.toLowerCase() === bare);
  return found && collectiveOf(found[1]);
}

/** Score-P counts these collectives' bytes once for every member. */
const COUNTED_FOR_ALL: readonly (Collective | undefined)[] = [
  "bcast",
  "scatter",
  "allreduce",
  "allgather",
  "alltoall",
  "reduce-scatter",
];

async function addProfileSizes(run: Run, table: PartTable, mpiPaths: Iterable<number>): Promise<void> {
  const totals = run.has(MESSAGE_TOTALS) ? await run.get(MESSAGE_TOTALS) : undefined;
  const sizes = new Map<string, { messages: number; bytes: number }>();
  for (const [row, messages] of totals?.messages.entries() ?? []) {
    if (!totals || !(messages > 0 && totals.bytes[row] >= 0)) continue;
    const where = totals.callPath[row] >= 0 ? `path ${totals.callPath[row]}` : `region ${totals.region[row]}`;
    const sum = entryOf(sizes, `${where} ${totals.received[row]}`, () => ({ messages: 0, bytes: 0 }));
    sum.messages += messages;
    sum.bytes += totals.bytes[row];
  }
  const { ranks, regions } = run.definitions;
  for (const id of mpiPaths) {
    const [part, region] = [table.at(id), run.callTree.region[id]];
    part.collective = collectiveNamed(regions[region].name);
    const keys = [0, 1].flatMap((received) => [`path ${id} ${received}`, `region ${region} ${received}`]);
    const size = keys.map((key) => sizes.get(key)).find(Boolean);
    if (!size && part.collective !== "barrier") continue;
    const members = run.format === "cube" && COUNTED_FOR_ALL.includes(part.collective) ? ranks : 1;
    part.operations = part.visits;
    part.bytes = size ? (part.visits * size.bytes) / size.messages / members : 0;
    part.members = part.collective ? part.visits * ranks : 0;
  }
}

/** Without a timeline, the rank with the least time in an MPI call is taken not to have waited there. */
async function partsOfProfile(run: Run, isWhole: boolean): Promise<Parts> {
  const [{ callPaths }, scope] = await Promise.all([run.get(PROFILE), run.get(SCOPE)]);
  if (!callPaths.seconds) throw new InputError(`${run.path}: this profile has no times. Record it with a timer.`);
  const { regions, ranks } = run.definitions;
  const first = firstLocations(run.definitions);
  const measured = [...first.subarray(0, ranks)].filter(
    (location, rank) => scope.ranks[rank] && callPaths.first[location + 1] > callPaths.first[location],
  );
  const [isInit, isFinalize] = [CallKind.Init, CallKind.Finalize].map((kind) =>
    run.callTree.under((region) => !isWhole && callKindOf(regions[region]) === kind),
  );
  const table = new PartTable(run);
  const least = new Map<number, number>();
  for (const location of measured) {
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
      const [id, seconds] = [callPaths.id[row], Math.max(0, callPaths.seconds.exclusive[row] || 0)];
      if (isInit[id]) continue;
      const part = table.at(id);
      part.seconds += seconds / measured.length;
      part.visits += (callPaths.calls[row] || 0) / measured.length;
      if (part.isMpi || isFinalize[id]) least.set(id, Math.min(least.get(id) ?? seconds, seconds));
    }
  }
  for (const part of table.parts.values()) {
    Object.assign(part, { ownSeconds: part.seconds, ownVisits: part.visits, mostVisits: part.visits });
  }
  for (const [id, seconds] of least) {
    const part = table.at(id);
    // The run ends when the last rank gets to MPI_Finalize, so only the wait for that rank counts.
    if (isFinalize[id]) part.seconds = Math.max(0, part.seconds - seconds);
    part.ownSeconds = isFinalize[id] ? 0 : Math.min(seconds, part.seconds);
  }
  await addProfileSizes(run, table, least.keys());
  return table.parts;
}

/** Whether a run's critical path can be followed. Some ranks or call paths alone do not have one. */
export function hasStructure(run: Run): boolean {
  return !!run.trace && run.has(CRITICAL_PATH) && !run.selection.ranks && run.selection.within === undefined;
}

/** The parts of a run, with its steady steps weighted for the real job if that has more of them. */
export async function partsOf(run: Run, byStructure: boolean, isWhole: boolean): Promise<Parts> {
  const measure = byStructure ? partsOfTrace : partsOfProfile;
  const parts = await measure(run, isWhole);
  const steady = run.settings.productionSteps === undefined ? null : await steadyPart(run);
  for (const [key, repeated] of steady ? await measure(steady.run, isWhole) : []) {
    const part = parts.get(key);
    if (!part || !steady) continue;
    for (const name of AMOUNTS) part[name] = Math.max(0, part[name] + (steady.weight - 1) * repeated[name]);
  }
  return parts;
}

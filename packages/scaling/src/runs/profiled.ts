import {
  CallKind,
  CollectiveOp,
  callKindOf,
  firstLocations,
  InputError,
  MESSAGE_TOTALS,
  PROFILE,
  type Run,
  SCOPE,
} from "@rankscope/core";
import { type Collective, collectiveOf } from "@rankscope/ideal";
import { entryOf } from "../collections.js";
import { type Parts, PartTable } from "./parts.js";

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
    part.linkBytes = part.bytes;
    part.members = part.collective ? part.visits * ranks : 0;
  }
}

/** Without a timeline, the rank with the least time in an MPI call is taken not to have waited there. */
export async function partsOfProfile(run: Run, isWhole: boolean): Promise<Parts> {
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

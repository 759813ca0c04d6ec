import { CallKind, CollectiveOp, InputError, PROFILE, type Run, SCOPE } from "@rankscope/core";
import { callKindOf, firstLocations, MESSAGE_TOTALS } from "@rankscope/core/internal";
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
  const [totals, calls, least] = [0, 0, Infinity].map((start) => new Float64Array(run.callTree.length).fill(start));
  for (const location of measured) {
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
      const id = callPaths.id[row];
      const seconds = Math.max(0, callPaths.seconds.exclusive[row] || 0);
      totals[id] += seconds;
      calls[id] += callPaths.calls[row] || 0;
      least[id] = Math.min(least[id], seconds);
    }
  }
  const mpiPaths: number[] = [];
  for (const [id, total] of totals.entries()) {
    if (isInit[id] || least[id] === Infinity) continue;
    const part = table.at(id);
    const [seconds, visits] = [total / measured.length, calls[id] / measured.length];
    // The run ends when the last rank gets to MPI_Finalize, so only the wait for that rank counts.
    part.seconds += isFinalize[id] ? Math.max(0, seconds - least[id]) : seconds;
    part.ownSeconds += isFinalize[id] ? 0 : part.isMpi ? Math.min(least[id], seconds) : seconds;
    part.visits += visits;
    part.ownVisits = part.mostVisits = part.visits;
    if (part.isMpi) mpiPaths.push(id);
  }
  await addProfileSizes(run, table, mpiPaths);
  return table.parts;
}

import { COMMUNICATION, CollectiveOp, PROFILE, type Run, SCOPE, type Table, table } from "@rankscope/core";
import { communicatorSize, MESSAGE_TOTALS, regionNameAt } from "@rankscope/core/internal";
import { sumProfile } from "../profile/totals.js";
import { sentRows } from "./traffic.js";

interface Row {
  readonly operation: string;
  readonly communicator?: string;
  readonly ranks?: number;
  calls: number;
  bytes: number;
  seconds: number;
}

/** For a call whose region was filtered out, or that is not MPI's. */
function operationName(operation: number): string {
  const name = Object.entries(CollectiveOp).find(([, value]) => value === operation)?.[0] ?? "Collective";
  return `MPI_${name.replace(/(?<=.)[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}`;
}

async function rowsOfTrace(run: Run): Promise<Row[]> {
  const [{ collectives, calls, rankOf }, scope] = await Promise.all([run.get(COMMUNICATION), run.get(SCOPE)]);
  const { communicators, regions } = run.definitions;
  const isMpi = regions.map(({ paradigm }) => paradigm === "mpi");
  const rows = new Map<number, Row>();
  for (const [location, rank] of rankOf.entries()) {
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const call = collectives.call.get(row);
      const callPath = calls.callPath.get(call);
      const enter = calls.enter.get(call);
      const leave = calls.leave.get(Math.max(call, collectives.completeCall.get(row)));
      const isCounted = scope.holds(rank, callPath, enter);
      const ticks = scope.clip(rank, callPath, enter, leave);
      if (!isCounted && ticks === 0) continue;
      const region = run.callTree.region[callPath];
      const communicator = collectives.communicator.get(row);
      const operation = collectives.operation.get(row);
      const key = (isMpi[region] ? 256 + region : operation) * (communicators.length + 1) + communicator + 1;
      let total = rows.get(key);
      if (!total) {
        const defined = communicators[communicator];
        total = {
          operation: isMpi[region] ? regionNameAt(run, callPath) : operationName(operation),
          communicator: defined && (defined.name || `communicator ${communicator}`),
          ranks: defined && communicatorSize(defined),
          calls: 0,
          bytes: 0,
          seconds: 0,
        };
        rows.set(key, total);
      }
      total.calls += Number(isCounted);
      if (isCounted) total.bytes += collectives.sent.get(row);
      total.seconds += ticks / run.ticksPerSecond;
    }
  }
  return [...rows.values()];
}

async function rowsOfProfile(run: Run): Promise<Row[]> {
  const rows = new Map<number, Row>();
  const { collective } = await sentRows(run);
  if (collective.length === 0) return [];
  const { region, messages, bytes, seconds } = await run.get(MESSAGE_TOTALS);
  for (const row of collective) {
    const total = rows.get(region[row]) ?? {
      operation: run.definitions.regions[region[row]].name,
      calls: 0,
      bytes: 0,
      seconds: 0,
    };
    total.calls += messages[row];
    total.bytes += bytes[row];
    total.seconds += seconds[row];
    rows.set(region[row], total);
  }
  // Most tools keep the time with the function, and not with the sizes.
  const { regions } = await run.get(PROFILE);
  const { inclusive } = sumProfile(run, regions, run.definitions.ranks, { size: run.definitions.regions.length });
  for (const [id, total] of rows) if (Number.isNaN(total.seconds)) total.seconds = inclusive[id] || Number.NaN;
  return [...rows.values()];
}

export async function collectivesTable(run: Run): Promise<Table> {
  const rows = await (run.trace ? rowsOfTrace(run) : rowsOfProfile(run));
  const detail = !run.trace;
  return table(
    "collectives",
    "Collectives",
    {
      operation: "text",
      communicator: { unit: "text", detail },
      ranks: { unit: "count", detail },
      calls: "count",
      bytes: "bytes",
      seconds: { unit: "seconds", label: "Time" },
    },
    rows.sort((a, b) => b.seconds - a.seconds || b.bytes - a.bytes).map((row) => ({ ...row })),
    {
      note:
        run.trace &&
        "Summed over the members. Score-P and rankscope count the bytes sent to every member, the sender included.",
    },
  );
}

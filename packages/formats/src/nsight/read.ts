import { type Host, InputError, plural, RegionTable, type RunData, type Warning } from "@rankscope/core";
import { checkLimit, folderOf } from "@rankscope/core/internal";
import { type Spool, spoolTable } from "../interleaved/spool.js";
import { batchesByStart } from "../spans/batches.js";
import { matchCommunicationKernels } from "../spans/communication-kernels.js";
import { type Nested, Nesting, type Part, traceOfParts } from "../spans/nesting.js";
import { launchReader } from "../spans/notes.js";
import { renumbering } from "../spans/ranks.js";
import { Communicators } from "./communicators.js";
import { Database } from "./database.js";
import { MpiRecords, meaningOf } from "./mpi.js";
import { type Process, UNIFIED } from "./process.js";
import { exportsOfRun, type Session, sessionOf } from "./sessions.js";
import { ExportReader } from "./tables.js";

/** By how many nanoseconds the clocks of different tables may make two calls overlap. */
const SLACK = 1000;
const REQUESTS_OF_A_THREAD = 2 ** 32;

interface Rank {
  readonly process: Process;
  readonly session: Session;
  readonly worldRank?: number;
  readonly hostname?: string;
  readonly lanes: readonly (Nested & { readonly mpi: Spool })[];
}

function nest(process: Process, nesting: Nesting): Rank["lanes"] {
  return process.tracks().flatMap(({ name, kind, rows, records, mpi }) => {
    const slack = name.endsWith(UNIFIED) ? Number.POSITIVE_INFINITY : SLACK;
    const batches = batchesByStart(rows);
    const lanes = nesting.nest({ name, kind, batches, records, isStream: kind === "device", slack });
    return lanes.map((lane) => ({ ...lane, mpi }));
  });
}

function warningsOf(
  path: string,
  counts: Record<"malformed" | "helpers" | "unknown", number>,
  lacksMessages: boolean,
): Warning[] {
  const candidates: (Warning | false)[] = [
    counts.malformed > 0 && {
      code: "malformed-records",
      message: `${path}: skipped ${plural(counts.malformed, "row")} without a valid time or process, so calls and times are lower bounds.`,
      repair: true,
    },
    counts.helpers > 0 && {
      code: "other-processes",
      message: `Left out ${counts.helpers} of the recorded processes, which are no rank of MPI and use no device.`,
    },
    counts.unknown > 0 && {
      code: "unknown-communicators",
      message: `Calls on ${plural(counts.unknown, "rank")} name communicators that the export does not describe. They are not matched, so waiting is a lower bound.`,
      blind: true,
    },
    lacksMessages && {
      code: "no-messages",
      message:
        'The export has the times of MPI calls but not their messages, so waiting in them cannot be known. Record with "nsys profile --trace=cuda,nvtx,mpi".',
      blind: true,
    },
  ];
  return candidates.filter((warning) => warning !== false);
}

/** Reads each table once. Every process that calls MPI or uses a device becomes a rank. */
export async function readNsight(path: string, host: Host): Promise<RunData> {
  const paths = await exportsOfRun(path, host.files);
  const shown = paths.length === 1 ? paths[0] : folderOf(path);
  const table = new RegionTable();
  const nesting = new Nesting(host.store);
  const mpi = spoolTable(host.store);
  const found: Rank[] = [];
  let [malformed, hasMpiRows] = [0, false];
  for (const file of paths) {
    const unsorted = spoolTable(host.store);
    await Database.use(host.files, file, async (database) => {
      const session = await sessionOf(database, file);
      const reader = new ExportReader(database, session, table, { unsorted, mpi });
      await reader.read();
      malformed += reader.malformed;
      hasMpiRows ||= reader.hasMpiRows;
      for (const [id, process] of [...reader.processes].sort((a, b) => a[0] - b[0])) {
        const [worldRank, hostname] = [session.ranks.get(id), reader.hostname];
        found.push({ process, session, worldRank, hostname, lanes: nest(process, nesting) });
      }
    });
    unsorted.release();
  }
  if (found.length === 0) {
    throw new InputError(
      `${shown}: this SQLite file holds no CUDA, MPI or NVTX events of Nsight Systems. Record with "nsys profile --trace=cuda,nvtx,mpi".`,
    );
  }
  const workers = found.filter(({ worldRank, process }) => worldRank !== undefined || process.streams.size > 0);
  const ranks = (workers.length > 0 ? workers : found).sort(
    (a, b) => (a.worldRank ?? 2 ** 31) - (b.worldRank ?? 2 ** 31),
  );
  const worldRanks = ranks.map(({ worldRank }) => worldRank);
  const inWorld = worldRanks.filter((rank) => rank !== undefined);
  if (new Set(inWorld).size < inWorld.length)
    throw new InputError(
      `${shown}: it holds several MPI jobs, whose ranks cannot be told apart. Record each on its own.`,
    );

  const processes = ranks.map(({ process }) => process);
  const communicators = new Communicators(processes, worldRanks);
  const origin = ranks[0].session;
  const shifts = ranks.map(
    ({ session }) => (session.seconds - origin.seconds) * 1e9 + session.nanoseconds - origin.nanoseconds,
  );
  const kernels = processes.map(({ communicationKernels }) => communicationKernels);
  const renumbered = renumbering(inWorld.length === ranks.length ? inWorld : []);
  const { regions } = table;
  const counts = { malformed, helpers: found.length - ranks.length, unknown: communicators.unknown };
  const warnings = [
    ...warningsOf(shown, counts, !hasMpiRows && regions.some(({ paradigm }) => paradigm === "mpi")),
    ...nesting.warnings(shown),
    ...matchCommunicationKernels(kernels, shifts),
    ...renumbered.warnings,
  ];

  const meanings = regions.map(meaningOf);
  const parts = ranks.flatMap(({ lanes }, rank) => {
    const process = { rank, meanings, communicator: communicators.find.bind(communicators, rank) };
    return lanes.map(
      (lane, at): Part => ({
        ...lane,
        shift: shifts[rank],
        notes: (out) =>
          new MpiRecords(process, lane.mpi, at * REQUESTS_OF_A_THREAD, out, launchReader(kernels[rank], out)),
      }),
    );
  });
  checkLimit("locations", parts.length, shown);
  const nodes = [...new Set(ranks.flatMap(({ hostname }) => hostname ?? []))];
  return {
    definitions: {
      ranks: ranks.length,
      locations: ranks.flatMap(({ lanes }, rank) => lanes.map(({ name, kind }) => ({ name, kind, rank }))),
      regions,
      communicators: communicators.list,
      counters: [],
      system: { nodes, nodeOfRank: Int32Array.from(ranks, ({ hostname }) => nodes.indexOf(hostname as string)) },
      rankProperties: renumbered.rankProperties,
    },
    trace: traceOfParts(parts),
    warnings,
  };
}

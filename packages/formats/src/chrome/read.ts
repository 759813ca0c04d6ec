import {
  checkLimit,
  type Decoder,
  EventKind,
  formatList,
  formatRanks,
  formatSeconds,
  type Host,
  type Location,
  nameOf,
  plural,
  portable,
  RegionTable,
  type RunData,
  type Warning,
} from "@rankscope/core";
import { type Spool, type SpoolTable, spoolTable } from "../interleaved/spool.js";
import { regionNamed } from "../names.js";
import { type JsonObject, readJsonEvents } from "./json-events.js";
import { lanesOf } from "./lanes.js";
import { RANK_IN_NAME } from "./layout.js";
import { processesOf, type Strand } from "./processes.js";
import { filesOfRun, ranksOfFiles, statedRank } from "./rank-files.js";
import { spansOf } from "./spans.js";
import { NO_NAME, ROW_FIELDS, Tracks } from "./tracks.js";

/** By how many nanoseconds rounding may make two calls overlap, with whole and with fractional microseconds. */
const SLACK = { coarse: 1000, fine: 2 } as const;

/** Trimming calls by more than this share of their time is worth a word. */
const NOTABLE_TRIM = 0.001;

interface Part {
  readonly events: Spool;
  readonly records: number;
  /** From the times of its file to those of the run. */
  readonly shift: number;
}

const decodeLane: Decoder<null, Part> =
  () =>
  async ({ events, records, shift }, batch, emit) => {
    for (const pairs of events.pieces()) {
      for (let at = 0; at < pairs.length; at += 2) {
        const code = pairs[at + 1];
        const row = batch.length++;
        batch.kind[row] = code < 0 ? EventKind.Leave : EventKind.Enter;
        batch.time[row] = pairs[at] + shift;
        batch.ref[row] = code < 0 ? ~code : code;
        if (batch.length === batch.kind.length) emit();
      }
    }
    emit();
    return { records };
  };

const decoder = portable(import.meta.url, "formats/chrome", decodeLane);

type Lanes = { readonly location: Omit<Location, "rank">; readonly part: Part }[];

/** Reads the files of a run one by one, and keeps only their nested calls. */
class RunReader {
  readonly regions = new RegionTable();
  private readonly table: SpoolTable;
  private readonly counts = { malformed: 0, strayEnds: 0, overlaps: 0, trimmed: 0, busy: 0 };
  private readonly damaged: string[] = [];
  private origin?: { readonly microseconds: number; readonly base: number };

  constructor(private readonly host: Host) {
    this.table = spoolTable(host.store);
  }

  async read(path: string): Promise<{ members: JsonObject; processes: Lanes[] }> {
    const unsorted = spoolTable(this.host.store);
    const tracks = new Tracks(path, unsorted);
    const { members, malformed, damage } = await readJsonEvents(this.host.files, path, (event) => tracks.add(event));
    this.counts.malformed += malformed + tracks.malformed;
    if (damage) this.damaged.push(`${path}: ${damage}`);
    // PyTorch's timestamps count from this.
    const base = Number.isFinite(members.baseTimeNanoseconds) ? (members.baseTimeNanoseconds as number) : 0;
    if (!Number.isNaN(tracks.origin)) this.origin ??= { microseconds: tracks.origin, base };
    const shift = this.origin ? (tracks.origin - this.origin.microseconds) * 1000 + (base - this.origin.base) : 0;
    const regionIds = new Int32Array(tracks.names.length).fill(-1);
    const processes = processesOf(tracks).map((strands, process) =>
      strands.flatMap((strand, at) =>
        this.nest(strand, tracks, regionIds, shift, process + at === 0 ? tracks.others : 0),
      ),
    );
    unsorted.release();
    return { members, processes };
  }

  finish(path: string): Warning[] {
    const { malformed, strayEnds, overlaps, trimmed, busy } = this.counts;
    const mpiCalls = this.regions.regions.filter(({ paradigm }) => paradigm === "mpi").map(({ name }) => name);
    const candidates: (Warning | false)[] = [
      this.damaged.length > 0 && {
        code: "incomplete-events",
        message: `${formatList(this.damaged.slice(0, 3))}. The events before that are analysed, so all totals are lower bounds.`,
        repair: true,
        blind: true,
      },
      malformed > 0 && {
        code: "malformed-records",
        message: `${path}: skipped ${plural(malformed, "event")} with broken JSON or without a valid phase and time, so calls and times are lower bounds.`,
        repair: true,
      },
      strayEnds > 0 && {
        code: "bad-nesting",
        message: `${path}: skipped ${plural(strayEnds, "end event")} that no begin event comes before.`,
        repair: true,
      },
      overlaps > 0 && {
        code: "overlapping-calls",
        message: `${plural(overlaps, "call")} overlapped another on the same thread without nesting. Such calls are kept on a thread of their own, so the time of the overlap counts twice.`,
        repair: true,
      },
      trimmed > NOTABLE_TRIM * busy && {
        code: "trimmed-calls",
        message: `Calls that overlap slightly, as rounded times make them, were shortened so that they nest. Together they lost ${formatSeconds(trimmed / 1e9)}.`,
      },
      mpiCalls.length > 0 && {
        code: "no-messages",
        message:
          "A Chrome trace has the times of MPI calls but not their messages, so waiting in them cannot be known.",
        blind: true,
      },
    ];
    return candidates.filter((warning) => warning !== false);
  }

  private nest(
    { name, kind, tracks }: Strand,
    file: Tracks,
    regionIds: Int32Array,
    shift: number,
    others: number,
  ): Lanes {
    const rows = new Float64Array(tracks.reduce((length, track) => length + track.rows.length, 0));
    let filled = 0;
    for (const track of tracks) filled = track.rows.copyTo(rows, filled);
    for (let at = ROW_FIELDS - 1; at < rows.length; at += ROW_FIELDS) {
      const id = rows[at];
      if (id === NO_NAME) continue;
      if (regionIds[id] < 0) {
        const { text, paradigm } = file.names[id];
        regionIds[id] = this.regions.add(regionNamed(text, { paradigm: kind === "device" ? "device" : paradigm }));
      }
      rows[at] = regionIds[id];
    }
    const spans = spansOf(rows);
    const { lanes, overlaps } = lanesOf(spans, file.isCoarse ? SLACK.coarse : SLACK.fine, this.table);
    this.counts.strayEnds += spans.strayEnds;
    for (const { trimmed, busy } of lanes) {
      this.counts.trimmed += trimmed;
      this.counts.busy += busy;
    }
    // A device does run several kernels at once.
    if (kind === "thread") this.counts.overlaps += overlaps;
    const records = tracks.reduce((count, track) => count + track.records, others);
    return lanes.map(({ events }, lane) => ({
      location: { name: lane === 0 ? name : `${name} (overlap ${lane})`, kind },
      part: { events, shift, records: lane === 0 ? records : 0 },
    }));
  }
}

/** Streams each file once. Every process becomes a rank. */
export async function readChrome(path: string, host: Host): Promise<RunData> {
  const paths = await filesOfRun(path, host.files);
  const reader = new RunReader(host);
  const files: Awaited<ReturnType<RunReader["read"]>>[] = [];
  for (const file of paths) files.push(await reader.read(file));
  const fileRanks = ranksOfFiles(
    paths,
    files.map(({ members }) => statedRank(members)),
  );
  const order = [...files.keys()].sort((a, b) => fileRanks[a] - fileRanks[b]);
  const processes = order.flatMap((file) => files[file].processes);
  const lanes = processes.flatMap((process, rank) =>
    process.map(({ location, part }) => ({ location: { ...location, rank }, part })),
  );
  checkLimit("locations", lanes.length, path);

  const ranks = processes.length;
  const isRenumbered = ranks === files.length && order.some((file, rank) => fileRanks[file] !== rank);
  const warnings = reader.finish(paths.length === 1 ? paths[0] : path);
  const original = order.map((file) => fileRanks[file]);
  if (isRenumbered)
    warnings.push({
      code: "ranks-renumbered",
      message: `The files hold ${formatRanks(original)}, numbered from 0 here.`,
    });
  if (paths.length > 1 && !RANK_IN_NAME.test(nameOf(path)) && statedRank(files[0].members) === undefined) {
    const message = `The ${paths.length} files ${path} are taken for the ranks of one run. If they are separate runs, give one file.`;
    warnings.push({ code: "ranks-from-names", message });
  }
  return {
    definitions: {
      ranks,
      locations: lanes.map(({ location }) => location),
      regions: reader.regions.regions,
      communicators: [],
      counters: [],
      system: { nodes: [], nodeOfRank: new Int32Array(ranks).fill(-1) },
      ...(isRenumbered && { rankProperties: { "original rank": original.map(String) } }),
    },
    trace: {
      ticksPerSecond: 1e9,
      decoder,
      shared: null,
      parts: lanes.map(({ part }) => part),
      bytes: new Float64Array(lanes.length),
    },
    warnings,
  };
}

import { type Host, plural, RegionTable, type RunData, type Warning } from "@rankscope/core";
import { checkLimit, folderOf, formatList } from "@rankscope/core/internal";
import { fromProperties } from "../export/kept.js";
import { spoolTable } from "../interleaved/spool.js";
import { regionNamed } from "../names.js";
import { type CommunicationKernel, matchCommunicationKernels } from "../spans/communication-kernels.js";
import { type Nested, Nesting, type Part, traceOfParts } from "../spans/nesting.js";
import { launchReader } from "../spans/notes.js";
import { renumbering } from "../spans/ranks.js";
import { NO_NAME, ROW_FIELDS } from "../spans/spans.js";
import { type JsonObject, readJsonEvents } from "./json-events.js";
import { processesOf, type Strand } from "./processes.js";
import { distributedInfo, filesOfRun, ranksOfFiles, WALL_CLOCK } from "./rank-files.js";
import { STAMPED_ZERO, Tracks } from "./tracks.js";

/** By how many nanoseconds rounding may make two calls overlap, with whole and with fractional microseconds. */
const SLACK = { coarse: 1000, fine: 2 } as const;

/** What is kept of a file. */
interface RankFile {
  readonly members: JsonObject;
  readonly processes: Nested[][];
  readonly communicationKernels: readonly CommunicationKernel[];
  /** From its times to those of the run. */
  readonly shift: number;
  /** Its first and last timestamp, in microseconds. */
  readonly range: readonly [number, number];
}

/** Reads the files of a run one by one, and keeps only their nested calls. */
class RunReader {
  readonly regions = new RegionTable();
  private readonly nesting: Nesting;
  private readonly counts = { malformed: 0, timeless: 0 };
  private readonly damaged: string[] = [];
  private origin?: { readonly microseconds: number; readonly base: number };

  constructor(private readonly host: Host) {
    this.nesting = new Nesting(host.store);
  }

  async read(path: string): Promise<RankFile> {
    const unsorted = spoolTable(this.host.store);
    const tracks = new Tracks(path, unsorted);
    const { members, malformed, damage } = await readJsonEvents(this.host.files, path, (event) => tracks.add(event));
    this.counts.malformed += malformed + tracks.malformed;
    if (damage) this.damaged.push(`${path}: ${damage}`);
    // PyTorch's timestamps count from this.
    const base = Number.isFinite(members.baseTimeNanoseconds) ? (members.baseTimeNanoseconds as number) : 0;
    const origin = tracks.origin || 0;
    if (tracks.all.length > 0) this.origin ??= { microseconds: tracks.isZeroATime(true) ? 0 : origin, base };
    const regionIds = new Int32Array(tracks.names.length).fill(-1);
    const processes = processesOf(tracks).map((strands, process) =>
      strands.flatMap((strand, at) => this.nest(strand, tracks, regionIds, process + at === 0 ? tracks.others : 0)),
    );
    unsorted.release();
    return {
      members,
      processes,
      communicationKernels: tracks.communicationKernels,
      shift: this.origin ? (origin - this.origin.microseconds) * 1000 + (base - this.origin.base) : 0,
      range: [tracks.earliest + base / 1000, tracks.latest + base / 1000],
    };
  }

  finish(path: string): Warning[] {
    const { malformed, timeless } = this.counts;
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
      timeless > 0 && {
        code: "zero-timestamps",
        message: `${path}: skipped ${plural(timeless, "event")} with a timestamp of 0, which a profiler writes when it has lost the time. Calls and times are lower bounds.`,
        repair: true,
      },
      ...this.nesting.warnings(path),
      this.regions.regions.some(({ paradigm }) => paradigm === "mpi") && {
        code: "no-messages",
        message:
          "A Chrome trace has the times of MPI calls but not their messages, so waiting in them cannot be known.",
        blind: true,
      },
    ];
    return candidates.filter((warning) => warning !== false);
  }

  private nest({ name, kind, tracks }: Strand, file: Tracks, regionIds: Int32Array, others: number): Nested[] {
    const rows = new Float64Array(tracks.reduce((length, track) => length + track.rows.length, 0));
    let filled = 0;
    for (const track of tracks) filled = track.rows.copyTo(rows, filled);
    let kept = 0;
    for (let at = 0; at < rows.length; at += ROW_FIELDS) {
      const id = rows[at + 2];
      if (rows[at] === STAMPED_ZERO) {
        if (!file.isZeroATime(kind !== "thread" || file.names[id]?.paradigm === "device")) {
          this.counts.timeless++;
          continue;
        }
        rows[at] = 0 - (file.origin || 0) * 1000;
      }
      if (id !== NO_NAME && regionIds[id] < 0) {
        const { text, paradigm } = file.names[id];
        regionIds[id] = this.regions.add(regionNamed(text, { paradigm: kind === "device" ? "device" : paradigm }));
      }
      if (id !== NO_NAME) rows[at + 2] = regionIds[id];
      if (kept < at) rows.copyWithin(kept, at, at + ROW_FIELDS);
      kept += ROW_FIELDS;
    }
    return this.nesting.nest({
      name,
      kind,
      batches: [rows.subarray(0, kept)],
      records: tracks.reduce((count, track) => count + track.records, others),
      isStream: tracks.some(({ isStream }) => isStream),
      slack: file.isCoarse ? SLACK.coarse : SLACK.fine,
    });
  }
}

function areSimultaneous(files: readonly RankFile[]): boolean {
  const lastStart = files.reduce((time, { range }) => Math.max(time, range[0]), WALL_CLOCK);
  return files.every(({ range }) => range[0] > WALL_CLOCK && range[1] >= lastStart);
}

/** Streams each file once. Every process becomes a rank. */
export async function readChrome(path: string, host: Host): Promise<RunData> {
  const paths = await filesOfRun(path, host.files);
  const reader = new RunReader(host);
  const asListed: RankFile[] = [];
  for (const file of paths) asListed.push(await reader.read(file));
  const stated = asListed.map(({ members }) => distributedInfo(members, "rank"));
  const { ranks: fileRanks, isGuess } = ranksOfFiles(paths, stated, areSimultaneous(asListed));
  const order = [...asListed.keys()].sort((a, b) => fileRanks[a] - fileRanks[b]);
  const files = order.map((file) => asListed[file]);

  const warnings = reader.finish(paths.length === 1 ? paths[0] : folderOf(path));
  const shifts = files.map(({ shift }) => shift);
  const kernels = files.map(({ communicationKernels }) => communicationKernels);
  warnings.push(...matchCommunicationKernels(kernels, shifts));
  const processes = files.flatMap((file, at) =>
    file.processes.map((lanes) =>
      lanes.map((lane): Part => ({ ...lane, shift: shifts[at], notes: (out) => launchReader(kernels[at], out) })),
    ),
  );
  const locations = processes.flatMap((lanes, rank) => lanes.map(({ name, kind }) => ({ name, kind, rank })));
  checkLimit("locations", locations.length, path);

  const ranks = processes.length;
  const renumbered = renumbering(ranks === files.length ? order.map((file) => fileRanks[file]) : []);
  warnings.push(...renumbered.warnings);
  if (isGuess) {
    const message = `The ${paths.length} traces in ${folderOf(path)} name no rank, and are taken for the ranks of one run in the order of their names. If they are separate runs, give one file.`;
    warnings.push({ code: "ranks-from-names", message });
  }
  const kept = fromProperties(Object(Object(files[0].members.otherData).rankscope));
  const worldSize = distributedInfo(files[0].members, "world_size");
  return {
    definitions: {
      ranks,
      locations,
      regions: reader.regions.regions,
      communicators: [],
      counters: [],
      system: { nodes: [], nodeOfRank: new Int32Array(ranks).fill(-1) },
      rankProperties: renumbered.rankProperties,
    },
    trace: traceOfParts(processes.flat()),
    ...kept,
    metadata: { ...kept.metadata, ...(worldSize ? { "ranks in the job": `${worldSize}` } : {}) },
    warnings: [
      ...kept.warnings,
      ...warnings.filter((own) => !kept.warnings.some(({ message }) => message === own.message)),
    ],
  };
}

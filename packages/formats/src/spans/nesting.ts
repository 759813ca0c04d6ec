import { EventKind, formatSeconds, type Location, plural, portable, type Trace, type Warning } from "@rankscope/core";
import { type Decoder, pause, type Store } from "@rankscope/core/internal";
import { Emitter } from "../interleaved/emitter.js";
import { type Spool, type SpoolTable, spoolTable } from "../interleaved/spool.js";
import { addToLanes, Lane, NOTE } from "./lanes.js";
import { NO_NOTE, type NoteReader } from "./notes.js";
import { serialise, spansOf } from "./spans.js";

/** Trimming calls by more than this share of their time is worth a word. */
const NOTABLE_TRIM = 0.001;

/** A thread's or a stream's calls in any order, as rows of `ROW_FIELDS` numbers. */
export interface Unsorted extends Omit<Location, "rank"> {
  /** One batch, or several as `batchesByStart` gives them. */
  readonly batches: Iterable<Float64Array>;
  readonly records: number;
  /** Set if it runs one thing at a time. */
  readonly isStream: boolean;
  /** By how many nanoseconds rounding may make two calls overlap. */
  readonly slack: number;
}

export interface Nested extends Omit<Location, "rank"> {
  readonly events: Spool;
  readonly records: number;
}

export interface Part extends Nested {
  /** From the times of its file to those of the run. */
  readonly shift: number;
  notes(out: Emitter): NoteReader;
}

const decodeLane: Decoder<null, Part> =
  () =>
  async ({ events, records, shift, notes }, batch, emit) => {
    const out = new Emitter(batch, emit);
    const reader = notes(out);
    const open: number[] = [];
    let time = 0;
    for (const pairs of events.pieces()) {
      for (let at = 0; at < pairs.length; at += 2) {
        const code = pairs[at + 1];
        if (code === NOTE) {
          open[open.length - 1] = pairs[at];
          reader.enter(pairs[at], time);
          continue;
        }
        time = pairs[at] + shift;
        if (code >= 0) open.push(NO_NOTE);
        const note = code < 0 ? (open.pop() as number) : NO_NOTE;
        if (note !== NO_NOTE) reader.leave?.(note, time);
        out.add(code < 0 ? EventKind.Leave : EventKind.Enter, time, code < 0 ? ~code : code);
      }
      await pause();
    }
    emit();
    return { records };
  };

const decoder = portable(import.meta.url, "formats/nested-calls", decodeLane);

/** A trace in nanoseconds with one location for each part. */
export function traceOfParts(parts: readonly Part[]): Trace {
  return { ticksPerSecond: 1e9, decoder, shared: null, parts, bytes: new Float64Array(parts.length) };
}

/** Nests the calls of a run's threads and streams, one after the other, and counts what that had to mend. */
export class Nesting {
  private readonly table: SpoolTable;
  private readonly counts = { strayEnds: 0, overlaps: 0, trimmed: 0, busy: 0, moved: 0, lost: 0 };

  constructor(store: Store) {
    this.table = spoolTable(store);
  }

  nest({ name, kind, batches, records, isStream, slack }: Unsorted): Nested[] {
    const { counts } = this;
    const lanes = [new Lane(this.table)];
    let busyUntil = Number.NEGATIVE_INFINITY;
    for (const rows of batches) {
      const spans = spansOf(rows);
      if (isStream && !spans.closeOrder) {
        const { moved, lost, reached } = serialise(spans, slack, busyUntil);
        busyUntil = reached;
        counts.moved += moved;
        counts.lost += lost;
      }
      const overlaps = addToLanes(lanes, spans, slack, this.table);
      // A device does run several kernels at once.
      if (kind === "thread") counts.overlaps += overlaps;
      counts.strayEnds += spans.strayEnds;
    }
    for (const lane of lanes) {
      lane.finish();
      counts.trimmed += lane.trimmed;
      counts.busy += lane.busy;
    }
    return lanes.map(({ events }, lane) => ({
      name: lane === 0 ? name : `${name} (overlap ${lane})`,
      kind,
      events,
      records: lane === 0 ? records : 0,
    }));
  }

  warnings(path: string): Warning[] {
    const { strayEnds, overlaps, trimmed, busy, moved, lost } = this.counts;
    const candidates: (Warning | false)[] = [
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
      moved > 0 && {
        code: "overlapping-kernels",
        message: `${plural(moved, "kernel")} started before the one ahead on the same stream had ended. Such kernels now start at that end, which takes ${formatSeconds(lost / 1e9)} from them and leaves the device's busy time as it was.`,
        repair: true,
      },
      trimmed > NOTABLE_TRIM * busy && {
        code: "trimmed-calls",
        message: `Calls that overlap slightly, as rounded times make them, were shortened so that they nest. Together they lost ${formatSeconds(trimmed / 1e9)}.`,
      },
    ];
    return candidates.filter((warning) => warning !== false);
  }
}

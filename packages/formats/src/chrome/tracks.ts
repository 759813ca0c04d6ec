import { checkLimit, type Paradigm } from "@rankscope/core";
import { Spool, type SpoolTable } from "../interleaved/spool.js";
import { isObject, type JsonObject } from "./json-events.js";

/** A track's rows are a time, a duration and a name. These durations stand for the B and E phases. */
export const BEGIN = -1;
export const END = -2;
export const ROW_FIELDS = 3;
export const NO_NAME = -1;

/** What an event's category says: PyTorch's in old and new spelling, then those of our own export. */
const STREAM_CATEGORIES = new Set(["kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"]);
/** These lie over a thread's or a stream's work, and are no work of their own. */
const OVERLAY_CATEGORIES = new Set(["Trace", "gpu_user_annotation", "cuda_sync", "overhead"]);
const PARADIGMS = new Map<unknown, Paradigm>([
  ...["cuda_runtime", "cuda_driver", "Runtime", "device"].map((category) => [category, "device"] as const),
  ["Trace", "measurement"],
  ["overhead", "measurement"],
  ...(["openmp", "io", "measurement"] as const).map((paradigm) => [paradigm, paradigm] as const),
]);

export interface Name {
  readonly text: string;
  readonly paradigm?: Paradigm;
}

export interface Track {
  readonly pid: string;
  readonly tid: string;
  /** Set for events that lie over the thread's own. */
  readonly overlay?: string;
  readonly rows: Spool;
  records: number;
  isStream: boolean;
}

const textOf = (value: unknown): string | undefined =>
  typeof value === "string" ? value : typeof value === "number" ? `${value}` : undefined;

/** Some tracers write numbers as strings. */
const numberOf = (value: unknown): number =>
  typeof value === "number" ? value : typeof value === "string" && value.trim() ? Number(value) : Number.NaN;

/** Sorts one file's events by process and thread. Times are nanoseconds since `origin`. */
export class Tracks {
  readonly all: Track[] = [];
  readonly names: Name[] = [];
  /** What metadata events say, by process and by "process thread". */
  readonly processNames = new Map<string, string>();
  readonly processLabels = new Map<string, string>();
  readonly threads = new Map<string, { readonly name?: string; readonly kind?: string }>();
  /** In whole microseconds. */
  origin = Number.NaN;
  /** Whether all times are whole microseconds, and so may be rounded by up to one. */
  isCoarse = true;
  malformed = 0;
  /** Events that are no regions, such as instants, counters and flows. */
  others = 0;
  private readonly tracks = new Map<string, Track>();
  private readonly nameIds = new Map<string, number>();
  private readonly asynchronous = new Map<string, number[]>();
  private last?: { pid: unknown; tid: unknown; track: Track };

  constructor(
    private readonly path: string,
    private readonly table: SpoolTable,
  ) {}

  add(event: JsonObject): void {
    const { ph } = event;
    if (ph === "X" || ph === "B" || ph === "E") this.addRegion(event);
    else if (ph === "b" || ph === "e") this.addAsynchronous(event);
    else if (ph === "M") this.addMetadata(event);
    else if (typeof ph === "string") this.others++;
    else if (Object.keys(event).length > 0) this.malformed++;
  }

  private addRegion(event: JsonObject): void {
    const { ph, dur, cat } = event;
    const time = this.timeOf(event);
    // An X event without a duration, or with -1, was still running when the trace ended.
    const isOpen = dur === undefined || dur === -1;
    const duration = ph === "B" ? BEGIN : ph === "E" ? END : isOpen ? Number.POSITIVE_INFINITY : this.durationOf(dur);
    if (Number.isNaN(time) || Number.isNaN(duration)) {
      this.malformed++;
      return;
    }
    const overlay = OVERLAY_CATEGORIES.has(cat as string) ? (cat as string) : undefined;
    const track = this.trackOf(event, overlay);
    track.isStream ||= STREAM_CATEGORIES.has(cat as string);
    this.addRow(track, time, duration, event);
  }

  /** These have an id instead of a thread, and may overlap freely. */
  private addAsynchronous(event: JsonObject): void {
    const time = this.timeOf(event);
    const key = JSON.stringify([event.pid, event.cat, event.id ?? event.id2, event.name]);
    const begins = this.asynchronous.get(key) ?? [];
    const begin = event.ph === "e" ? begins.pop() : undefined;
    if (event.ph === "b") begins.push(time);
    if (begins.length > 0) this.asynchronous.set(key, begins);
    else this.asynchronous.delete(key);
    if (begin === undefined || !(time >= begin)) this.others++;
    else this.addRow(this.trackOf({ pid: event.pid }, "asynchronous"), begin, time - begin, event);
  }

  private addMetadata({ name, pid, tid, args }: JsonObject): void {
    if (!isObject(args)) return;
    const process = textOf(pid) ?? "0";
    if (name === "process_name") this.processNames.set(process, textOf(args.name) ?? "");
    else if (name === "process_labels") this.processLabels.set(process, textOf(args.labels) ?? "");
    else if (name === "thread_name") {
      this.threads.set(`${process} ${textOf(tid) ?? "0"}`, { name: textOf(args.name), kind: textOf(args.kind) });
    }
  }

  private addRow(track: Track, time: number, duration: number, { name, cat }: JsonObject): void {
    const text = textOf(name) ?? "";
    track.records++;
    track.rows.push(time);
    track.rows.push(duration);
    if (duration === END && !text) track.rows.push(NO_NAME);
    // PyTorch repeats the host's annotations on the device.
    else track.rows.push(this.nameId(cat === "gpu_user_annotation" ? `${text} (on the device)` : text, cat));
  }

  private nameId(text: string, category: unknown): number {
    let id = this.nameIds.get(text);
    if (id === undefined) {
      checkLimit("nameLength", text.length, this.path);
      id = this.names.push({ text, paradigm: PARADIGMS.get(category) }) - 1;
      this.nameIds.set(text, id);
    }
    return id;
  }

  private trackOf({ pid, tid }: JsonObject, overlay?: string): Track {
    const { last } = this;
    if (last && last.pid === pid && last.tid === tid && last.track.overlay === overlay) return last.track;
    const [process, thread] = [textOf(pid) ?? "0", textOf(tid) ?? "0"];
    const key = `${process}\0${thread}\0${overlay}`;
    let track = this.tracks.get(key);
    if (!track) {
      checkLimit("locations", this.all.length + 1, this.path);
      track = { pid: process, tid: thread, overlay, rows: new Spool(this.table), records: 0, isStream: false };
      this.all.push(track);
      this.tracks.set(key, track);
    }
    this.last = { pid, tid, track };
    return track;
  }

  /** Whole microseconds and their fraction are taken apart, because nanoseconds since 1970 do not fit a double. */
  private timeOf({ ts, ph }: JsonObject): number {
    const value = numberOf(ts);
    if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return Number.NaN;
    const digits = typeof ts === "string" ? /^(\d+)(\.\d+)$/.exec(ts) : null;
    const whole = digits ? Number(digits[1]) : Math.floor(value);
    const fraction = digits ? Number(digits[2]) : value - whole;
    if (Number.isNaN(this.origin) && (ph !== "E" || whole >= 0)) this.origin = whole;
    if (fraction > 0) this.isCoarse = false;
    return (whole - this.origin) * 1000 + Math.round(fraction * 1000);
  }

  private durationOf(dur: unknown): number {
    const value = numberOf(dur);
    if (!(value >= 0 && value <= Number.MAX_SAFE_INTEGER)) return Number.NaN;
    if (!Number.isInteger(value)) this.isCoarse = false;
    return Math.round(value * 1000);
  }
}

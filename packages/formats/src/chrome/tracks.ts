import type { Paradigm } from "@rankscope/core";
import { checkLimit, isLaunchName } from "@rankscope/core/internal";
import { Spool, type SpoolTable } from "../interleaved/spool.js";
import { type CommunicationKernel, communicationOf } from "../spans/communication-kernels.js";
import { NO_NOTE, NoteKind, noteOf } from "../spans/notes.js";
import { BEGIN, END, NO_NAME } from "../spans/spans.js";
import { isObject, type JsonObject } from "./json-events.js";

/** The time of an event stamped 0, until the rest of the file tells whether that is a time or a lack of one. */
export const STAMPED_ZERO = Number.NEGATIVE_INFINITY;
/** In microseconds. No trace has an event, then none for a day, and then all the others. */
const DAY = 86_400e6;

/** What an event's category says: PyTorch's in old and new spelling, then those of our own export. */
const STREAM_CATEGORIES = new Set([
  "kernel",
  "gpu_memcpy",
  "gpu_memset",
  "mtia_ccp_events",
  "Kernel",
  "Memcpy",
  "Memset",
]);
/** These lie over a thread's or a stream's work, and are no work of their own. */
const OVERLAY_CATEGORIES = new Set(["gpu_user_annotation", "cuda_sync", "cuda_event", "xpu_sync", "overhead"]);
const RUNTIME_CATEGORIES = ["cuda_runtime", "cuda_driver", "xpu_runtime", "xpu_driver", "mtia_runtime", "Runtime"];
const PARADIGMS = new Map<unknown, Paradigm>([
  ...[...RUNTIME_CATEGORIES, "device"].map((category) => [category, "device"] as const),
  ["overhead", "measurement"],
  ...(["openmp", "io", "measurement"] as const).map((paradigm) => [paradigm, paradigm] as const),
]);

export interface Name {
  readonly text: string;
  readonly paradigm?: Paradigm;
  readonly isLaunch: boolean;
  /** Set for a kernel of NCCL or RCCL. */
  readonly operation?: string;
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
  readonly communicationKernels: CommunicationKernel[] = [];
  /** In whole microseconds: the first timestamp other than 0, and the range of those. */
  origin = Number.NaN;
  earliest = Number.POSITIVE_INFINITY;
  latest = Number.NEGATIVE_INFINITY;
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

  /** Whether a timestamp of 0 is a time. CUPTI writes it for an activity whose time it lost. */
  isZeroATime(isDevice: boolean): boolean {
    const { earliest, latest } = this;
    return !(earliest <= latest && earliest > 100 * (latest - earliest) && earliest > (isDevice ? 1e6 : DAY));
  }

  private addRegion(event: JsonObject): void {
    const { ph, dur, cat } = event;
    // This is the span of PyTorch's recording, which includes the profiler's own start and stop.
    if (cat === "Trace" && event.pid === "Spans") {
      this.others++;
      return;
    }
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
    else {
      const [from, to] = [begin, time].map((at) => (at === STAMPED_ZERO ? -(this.origin || 0) * 1000 : at));
      this.addRow(this.trackOf({ pid: event.pid }, "asynchronous"), begin, to - from, event);
    }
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

  private addRow(track: Track, time: number, duration: number, { name, cat, args }: JsonObject): void {
    const text = textOf(name) ?? "";
    track.records++;
    track.rows.push(time);
    track.rows.push(duration);
    // PyTorch repeats the host's annotations on the device.
    const shown = cat === "gpu_user_annotation" ? `${text} (on the device)` : text;
    const id = duration === END && !text ? NO_NAME : this.nameId(shown, cat);
    track.rows.push(id);
    track.rows.push(id === NO_NAME ? NO_NOTE : this.noteFor(track, this.names[id], time, duration, args));
  }

  private noteFor(track: Track, { isLaunch, operation }: Name, start: number, duration: number, args: unknown): number {
    if (!(track.isStream || isLaunch) || !isObject(args)) return NO_NOTE;
    const { correlation } = args;
    const launch = Number.isSafeInteger(correlation) && (correlation as number) >= 0 ? (correlation as number) : -1;
    if (!(operation && track.isStream && duration >= 0 && Number.isFinite(start + duration))) {
      return launch < 0 ? NO_NOTE : noteOf(NoteKind.Launch, launch);
    }
    const group = [args["Process Group Name"], args["Process Group Ranks"]].map(textOf).join("");
    const kernel = { group, operation, start, end: start + duration, launch, collective: -1 };
    return noteOf(NoteKind.CommunicationKernel, this.communicationKernels.push(kernel) - 1);
  }

  private nameId(text: string, category: unknown): number {
    let id = this.nameIds.get(text);
    if (id === undefined) {
      checkLimit("nameLength", text.length, this.path);
      const paradigm = PARADIGMS.get(category);
      const isLaunch = paradigm === "device" && isLaunchName(text);
      id = this.names.push({ text, paradigm, isLaunch, operation: communicationOf(text) }) - 1;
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
    if (value === 0) return STAMPED_ZERO;
    const digits = typeof ts === "string" ? /^(\d+)(\.\d+)$/.exec(ts) : null;
    const whole = digits ? Number(digits[1]) : Math.floor(value);
    const fraction = digits ? Number(digits[2]) : value - whole;
    if (Number.isNaN(this.origin) && (ph !== "E" || whole >= 0)) this.origin = whole;
    if (whole < this.earliest) this.earliest = whole;
    if (whole > this.latest) this.latest = whole;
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

import { InputError } from "@rankscope/core";
import { BrokenGzip } from "../bytes/content.js";
import { decodeText } from "../bytes/text.js";
import { printedNumber } from "../profiles/numbers.js";
import { type Attributes, XmlReader, type XmlVisitor } from "../profiles/xml.js";
import type { Thread, TimerRows, Trial, UserEventRow } from "./trial.js";

/** The trial's id for each id in the file, by "event 3", "metric 0" or "userevent 1". */
type Definitions = Map<string, number>;

/**
 * `tauprofile.xml` and snapshots. Definitions hold for one thread, or for all ("*"). A thread's last profile counts,
 * since each snapshot covers the run from its start. The derived profiles (total, mean, …) have other tags.
 */
class MergedProfile implements XmlVisitor {
  private readonly threads = new Map<string, Thread>();
  private readonly definitions = new Map<string, Definitions>();
  /** The file's id of the thread that the present element is about. */
  private owner = "";
  private id = "";
  private name = "";
  private group = "";
  private metrics = "";
  private timers?: TimerRows;
  private userEvents: UserEventRow[] = [];

  constructor(private readonly trial: Trial) {}

  open(tag: string, attributes: Attributes): void {
    if (tag === "thread") {
      const [node, context, thread] = [attributes.node, attributes.context, attributes.thread].map(Number);
      if (![node + 1, context, thread].every((id) => Number.isInteger(id) && id >= 0))
        this.fail("a thread has no number");
      this.owner = attributes.id ?? "";
      this.threads.set(this.owner, this.trial.thread(node, context, thread));
    } else if (tag === "definitions" || tag === "profile") {
      this.owner = attributes.thread ?? "";
      this.timers = undefined;
      this.userEvents = [];
    } else if (tag === "metric" || tag === "event" || tag === "userevent") {
      this.id = `${tag} ${Number(attributes.id)}`;
      this.name = this.group = "";
    } else if (tag === "interval_data") this.metrics = attributes.metrics ?? "";
  }

  close(tag: string, text: string): void {
    const { trial } = this;
    if (tag === "name") this.name = text;
    else if (tag === "group") this.group = text;
    else if (tag === "value") trial.describe(this.name, text, this.threads.get(this.owner));
    else if (tag === "metric") this.define(trial.metrics.idOf(this.name.trim()));
    else if (tag === "userevent") this.define(trial.userEvents.idOf(this.name));
    else if (tag === "event") trial.groups[this.define(trial.timers.idOf(this.name))] ??= this.group;
    else if (tag === "interval_data") this.timers = this.timerRows(text);
    else if (tag === "atomic_data") this.userEvents = this.userEventRows(text);
    else if (tag === "profile_xml") this.owner = "";
    else if (tag === "profile" && this.timers) {
      const thread = this.threads.get(this.owner) ?? this.fail("a profile belongs to no thread");
      thread.timers = [this.timers];
      thread.userEvents = this.userEvents;
    }
  }

  private define(id: number): number {
    const definitions: Definitions = this.definitions.get(this.owner) ?? new Map();
    this.definitions.set(this.owner, definitions.set(this.id, id));
    return id;
  }

  private lookUp(kind: string, id: number): number {
    const key = `${kind} ${id}`;
    const found = this.definitions.get(this.owner)?.get(key) ?? this.definitions.get("*")?.get(key);
    return found ?? this.fail(`it uses ${Number.isFinite(id) ? key : `an unnumbered ${kind}`} without defining it`);
  }

  private rows(text: string, width: number): number[][] {
    return text.split("\n").flatMap((line) => {
      const fields = line.match(/\S+/g);
      if (fields && fields.length !== width) this.fail(`a row has ${fields.length} values instead of ${width}`);
      return fields ? [fields.map((field) => printedNumber(field))] : [];
    });
  }

  /** A row is: event, calls, subroutine calls, then each metric's exclusive and inclusive value. */
  private timerRows(text: string): TimerRows {
    const metrics = (this.metrics.match(/\S+/g) ?? []).map((id) => this.lookUp("metric", Number(id)));
    const rows = this.rows(text, 3 + 2 * metrics.length);
    if (rows.some((row) => row[1] < 0 || row.some(Number.isNaN))) this.fail("a timer's value is not a number");
    return {
      metrics,
      timer: Int32Array.from(rows, ([id]) => this.lookUp("event", id)),
      values: Float64Array.from(rows.flatMap(([, calls, , ...values]) => [calls, ...values])),
    };
  }

  private userEventRows(text: string): UserEventRow[] {
    return this.rows(text, 6).map(([id, count, max, min, mean, sumOfSquares]) => {
      return { event: this.lookUp("userevent", id), count, min, max, mean, sumOfSquares };
    });
  }

  private fail(cause: string): never {
    throw new InputError(`${this.trial.path}: the profile is damaged: ${cause}. Copy the file again.`);
  }
}

export async function readMergedXml(trial: Trial, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const xml = new XmlReader(trial.path, new MergedProfile(trial));
  try {
    for await (const text of decodeText(bytes)) xml.write(text);
    if (xml.isComplete) return;
  } catch (error) {
    if (!(error instanceof BrokenGzip)) throw error;
  }
  const message = `${trial.path} is cut short or damaged. The threads that came later are missing, so totals are lower bounds.`;
  trial.warnings.push({ code: "damaged-profile", message, repair: true, blind: true });
}

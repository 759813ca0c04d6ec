import type { Communicator } from "@rankscope/core";
import { Spool, type SpoolTable } from "../interleaved/spool.js";
import { BURST_MODE, isCounterType, isDetailType, isUserType, regionTypeOf, State, Type } from "./extrae.js";
import { type Header, parseHeader } from "./header.js";
import type { Labels } from "./labels.js";
import type { LineListener } from "./lines.js";

/** A thread's events are pairs of a code and a value. Codes from 0 on are places in `Records.types`. */
export const Code = { Time: -1, State: -2, StateEnd: -3, RootPlace: -4 } as const;
/** A send is its time, peer, tag and bytes. A receive has its posting time before those. */
export const SEND_FIELDS = 4;
export const RECEIVE_FIELDS = 5;

/** A program's event type with more unnamed values than this holds a quantity, such as a step's number. */
const MAX_UNNAMED_VALUES = 64;
const ATTRIBUTES = new Set<number>(Object.values(Type));

export class Thread {
  readonly events: Spool;
  readonly sends: Spool;
  readonly receives: Spool;
  records = 0;
  time = -1;
  stateEnd = -1;
  /** Whether it has anything but counters and samples. */
  isActive = false;

  constructor(
    readonly rank: number,
    /** Its place among all threads in the header. */
    readonly place: number,
    table: SpoolTable,
  ) {
    this.events = new Spool(table);
    this.sends = new Spool(table);
    this.receives = new Spool(table);
  }

  add(code: number, value: number): void {
    this.events.push(code);
    this.events.push(value);
  }
}

/** What was seen of one event type. */
export class SeenType {
  opens = 0;
  closes = 0;
  closesTwice = false;
  /** Undefined for a type that cannot stand for regions. */
  values?: Set<number>;
  private readonly justClosed = new Set<Thread>();

  constructor(
    readonly type: number,
    readonly code: number,
    private readonly maxValues: number,
  ) {
    if (maxValues > 0) this.values = new Set();
  }

  note(thread: Thread, value: number): void {
    if (value === 0) {
      this.closes++;
      this.closesTwice ||= this.justClosed.has(thread);
      this.justClosed.add(thread);
      return;
    }
    this.opens++;
    this.justClosed.delete(thread);
    if ((this.values?.add(value).size ?? 0) > this.maxValues) this.values = undefined;
  }
}

const isTime = (value: number): boolean => value >= 0 && value <= Number.MAX_SAFE_INTEGER;

/** Sorts a trace's records by thread, and notes what they use. */
export class Records implements LineListener {
  header?: Header;
  readonly types: SeenType[] = [];
  readonly states = new Set<number>();
  /** By "application id". Members are world ranks. */
  readonly communicators = new Map<string, Communicator>();
  /** By their place among all threads in the header. */
  readonly threads = new Map<number, Thread>();
  readonly firstThread: number[] = [];
  messages = 0;
  malformed = 0;
  hasBursts = false;
  earliest = Number.POSITIVE_INFINITY;
  latest = 0;
  private isCut = false;
  /** How many events there are of each type that we do not know. */
  readonly unknown = new Map<number, number>();
  /** Null for a type of no use. */
  private readonly seen = new Map<number, SeenType | null>();

  constructor(
    private readonly path: string,
    private readonly labels: Labels,
    private readonly table: SpoolTable,
  ) {}

  text(line: string): void {
    if (!this.header && /^#Paraver/i.test(line)) {
      this.header = parseHeader(line, this.path);
      let threads = 0;
      for (const task of this.header.tasks) {
        this.firstThread.push(threads);
        threads += Math.max(1, task.threads);
      }
      this.firstThread.push(threads);
    } else if (this.header && /^[ci]:/i.test(line)) this.communicator(line, this.header);
    else if (line.startsWith("#")) this.isCut ||= line.includes(":CUTTER:");
    else if (this.header) this.malformed++;
  }

  numbers(fields: Float64Array, count: number): void {
    if (!this.header) return;
    const thread = count >= 8 && isTime(fields[5]) ? this.threadAt(fields, 2) : undefined;
    if (!thread) this.malformed++;
    else if (fields[0] === 2 && count % 2 === 0) this.event(thread, fields, count);
    else if (fields[0] === 1 && count === 8 && isTime(fields[6]) && fields[6] >= fields[5]) this.state(thread, fields);
    else if (fields[0] === 3 && count === 15) this.message(thread, fields);
    else if (fields[0] === 4 && count === 11) this.collective(thread, fields);
    else this.malformed++;
  }

  threadOf(rank: number, index: number): Thread {
    const place = this.firstThread[rank] + index;
    let thread = this.threads.get(place);
    if (!thread) {
      thread = new Thread(rank, place, this.table);
      this.threads.set(place, thread);
    }
    return thread;
  }

  /** The thread that three fields name by application, task and thread, if the header has it. */
  private threadAt(fields: Float64Array, at: number): Thread | undefined {
    const { firstRank } = this.header as Header;
    const rank = firstRank[fields[at] - 1] + fields[at + 1] - 1;
    const index = fields[at + 2] - 1;
    const hasTask = fields[at + 1] > 0 && rank < firstRank[fields[at]];
    const exists = hasTask && index >= 0 && index < this.firstThread[rank + 1] - this.firstThread[rank];
    return exists ? this.threadOf(rank, index) : undefined;
  }

  private stamp(thread: Thread, time: number): void {
    thread.records++;
    if (time === thread.time) return;
    thread.time = time;
    thread.add(Code.Time, time);
    this.earliest = Math.min(this.earliest, time);
    this.latest = Math.max(this.latest, time);
  }

  private state(thread: Thread, fields: Float64Array): void {
    const [begin, end, state] = [fields[5], fields[6], fields[7]];
    this.latest = Math.max(this.latest, end);
    if (state === State.NotCreated) {
      thread.records++;
      return;
    }
    this.stamp(thread, begin);
    this.states.add(state);
    thread.stateEnd = end;
    thread.isActive = true;
    thread.add(Code.State, state);
    thread.add(Code.StateEnd, end);
  }

  private event(thread: Thread, fields: Float64Array, count: number): void {
    // The cutter ends what is open at the end of the cut, though it keeps nothing after a thread's last whole state.
    const isCuttersEnd = this.isCut && fields[5] === this.header?.duration && thread.stateEnd >= 0;
    this.latest = Math.max(this.latest, fields[5]);
    this.stamp(thread, isCuttersEnd ? Math.max(thread.time, thread.stateEnd) : fields[5]);
    for (let at = 6; at < count; at += 2) this.pair(thread, fields[at], fields[at + 1]);
  }

  private pair(thread: Thread, type: number, value: number): void {
    let seen = this.seen.get(type);
    if (seen === undefined) seen = this.addType(type);
    if (!seen) {
      const count = this.unknown.get(type);
      if (count !== undefined) this.unknown.set(type, count + 1);
      return;
    }
    if (seen.values) {
      seen.note(thread, value);
      thread.isActive = true;
    } else if (type === Type.TracingMode) this.hasBursts ||= value === BURST_MODE;
    thread.add(seen.code, value);
  }

  private addType(type: number): SeenType | null {
    const [isRegion, isOwn] = [regionTypeOf(type, this.labels) !== undefined, isUserType(type, this.labels)];
    const isUsed = isRegion || isOwn || ATTRIBUTES.has(type) || isCounterType(type);
    if (!isUsed && !isDetailType(type)) this.unknown.set(type, 0);
    const named = this.labels.types.get(type)?.values.size ?? 0;
    const maxValues = isRegion ? Number.POSITIVE_INFINITY : isOwn ? named + MAX_UNNAMED_VALUES : 0;
    const seen = isUsed ? new SeenType(type, this.types.length, maxValues) : null;
    if (seen) this.types.push(seen);
    this.seen.set(type, seen);
    return seen;
  }

  /** A message has a logical and a physical time at each end: when the call asked for it, and when it went. */
  private message(sender: Thread, fields: Float64Array): void {
    const [sent, posted, arrived, bytes, tag] = [fields[5], fields[11], fields[12], fields[13], fields[14]];
    const receiver = isTime(posted) && isTime(arrived) && isTime(bytes) ? this.threadAt(fields, 8) : undefined;
    if (!receiver) {
      this.malformed++;
      return;
    }
    this.messages++;
    sender.records++;
    sender.isActive = receiver.isActive = true;
    for (const value of [sent, receiver.rank, tag, bytes]) sender.sends.push(value);
    for (const value of [posted, Math.max(posted, arrived), sender.rank, tag, bytes]) receiver.receives.push(value);
  }

  /** Old traces describe a collective in a record of its own. */
  private collective(thread: Thread, fields: Float64Array): void {
    this.stamp(thread, fields[5]);
    this.pair(thread, Type.Communicator, fields[6]);
    this.pair(thread, Type.Sent, fields[7]);
    this.pair(thread, Type.Received, fields[8]);
    thread.add(Code.RootPlace, fields[10]);
  }

  /** `c:application:id:size:task…`, or `i:application:id:group:leader:group:leader` for an inter-communicator. */
  private communicator(line: string, { firstRank }: Header): void {
    const [application, id, ...rest] = line.split(":").slice(1).map(Number);
    const name = `communicator ${id}`;
    if (/^i/i.test(line)) {
      const [ranks, remoteRanks] = [rest[0], rest[2]].map(
        (id) => this.communicators.get(`${application} ${id}`)?.ranks,
      );
      if (ranks && remoteRanks) this.communicators.set(`${application} ${id}`, { name, ranks, remoteRanks });
      return;
    }
    const tasks = firstRank[application] - firstRank[application - 1];
    const members = rest.slice(1);
    const isWhole = members.length === rest[0] && members.length > 0 && new Set(members).size === members.length;
    if (!isWhole || !members.every((task) => Number.isInteger(task) && task >= 1 && task <= tasks)) return;
    const ranks = Int32Array.from(members, (task) => firstRank[application - 1] + task - 1);
    this.communicators.set(`${application} ${id}`, { name, ranks });
  }
}

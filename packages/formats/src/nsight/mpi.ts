import { CollectiveOp, EventKind, type Region } from "@rankscope/core";
import type { Emitter } from "../interleaved/emitter.js";
import type { Spool } from "../interleaved/spool.js";
import { eztraceFactors } from "../otf2/eztrace.js";
import { kindOfNote, NoteKind, type NoteReader, valueOfNote } from "../spans/notes.js";
import type { Known } from "./communicators.js";
import { NULL } from "./database.js";

/** What is kept of a row of the MPI tables. `Region` is -1 for a call's rows after its first. */
enum Field {
  Region = 0,
  Start = 1,
  Communicator = 2,
  /** Or the root. */
  Peer = 3,
  Tag = 4,
  Size = 5,
  ReceiveSize = 6,
  Request = 7,
}
export const MPI_FIELDS = 8;
/** A library may give one handle to all sends that are complete at once, but a test that is not traced frees a handle unseen. */
const MAX_UNDER_ONE_HANDLE = 1024;

interface Meaning {
  readonly action: "send" | "receive" | "exchange" | "collective" | "start" | "wait";
  /** When it takes effect: in the call, through a request, or each time that its request is started. */
  readonly mode: "blocking" | "immediate" | "persistent";
  readonly operation: number;
}

const OPERATIONS = new Map(Object.entries(CollectiveOp).map(([name, number]) => [name.toLowerCase(), number]));

export function meaningOf({ name, paradigm }: Region): Meaning | undefined {
  const bare = paradigm === "mpi" ? name.toLowerCase().replace(/^mpix?_|_c$/g, "") : "";
  const [, immediate, stem, persistent] = /^(i?)(.*?)(_init)?$/s.exec(bare) as string[];
  const mode = persistent ? "persistent" : immediate ? "immediate" : "blocking";
  const operation = OPERATIONS.get(stem.replaceAll("_", "")) ?? -1;
  const actions = [
    [/^[bsr]?send$/, "send"],
    [/^m?recv$/, "receive"],
    [/^sendrecv(_replace)?$/, "exchange"],
    [/^start(all)?$/, "start"],
    [/^wait(all|any|some)?$/, "wait"],
  ] as const;
  const action = operation >= 0 ? "collective" : actions.find(([pattern]) => pattern.test(stem))?.[1];
  return action && { action, mode, operation };
}

/** One end of a message, or a part in a collective, as the columns of its record. */
interface Operation {
  readonly action: Meaning["action"];
  readonly communicator: number;
  readonly peer: number;
  readonly tag: number;
  readonly bytes: number;
  readonly received: number;
}

/** What the threads of one process share. */
export interface MpiProcess {
  readonly rank: number;
  /** By region. */
  readonly meanings: readonly (Meaning | undefined)[];
  communicator(handle: number, time: number): Known | undefined;
}

const STARTS = { send: EventKind.Isend, receive: EventKind.IrecvRequest, collective: EventKind.CollectiveRequest };
const ENDS = { send: EventKind.IsendComplete, receive: EventKind.Irecv, collective: EventKind.CollectiveComplete };

/** Makes the records of one thread's MPI calls. Any other note goes to `others`. */
export class MpiRecords implements NoteReader {
  /** By handle. */
  private readonly pending = new Map<number, { readonly request: number; readonly operation: Operation }[]>();
  private readonly persistent = new Map<number, Operation>();

  constructor(
    private readonly process: MpiProcess,
    private readonly rows: Spool,
    /** The id of its next request. No other thread of the process reaches it. */
    private request: number,
    private readonly out: Emitter,
    private readonly others: NoteReader,
  ) {}

  enter(note: number, time: number): void {
    if (kindOfNote(note) !== NoteKind.Mpi) {
      this.others.enter(note, time);
      return;
    }
    const first = valueOfNote(note);
    const meaning = this.process.meanings[this.field(first, Field.Region)];
    if (!meaning || meaning.action === "wait") return;
    if (meaning.action === "start") {
      this.eachHandle(first, (handle) => this.start(handle, this.persistent.get(handle), time));
      return;
    }
    const handle = this.field(first, Field.Request);
    const operation = this.operationAt(first, meaning, meaning.action === "exchange" ? "send" : meaning.action);
    if (meaning.mode === "immediate") this.start(handle, operation, time);
    else if (meaning.mode === "persistent" && operation) this.persistent.set(handle, operation);
    else if (meaning.mode === "persistent") this.persistent.delete(handle);
    else if (operation?.action === "send") this.emit(EventKind.Send, time, operation);
    else if (operation?.action === "collective") this.out.add(EventKind.CollectiveBegin, time);
  }

  leave(note: number, time: number): void {
    const first = valueOfNote(note);
    const meaning =
      kindOfNote(note) === NoteKind.Mpi ? this.process.meanings[this.field(first, Field.Region)] : undefined;
    if (meaning?.mode !== "blocking" || meaning.action === "send" || meaning.action === "start") return;
    if (meaning.action === "wait") {
      this.eachHandle(first, (handle) => this.complete(handle, time));
      return;
    }
    const isExchange = meaning.action === "exchange";
    if (isExchange && !this.goesOn(first + 1)) return;
    const operation = this.operationAt(first + Number(isExchange), meaning, isExchange ? "receive" : meaning.action);
    if (operation)
      this.emit(operation.action === "receive" ? EventKind.Recv : EventKind.CollectiveEnd, time, operation);
  }

  private start(handle: number, operation: Operation | undefined, time: number): void {
    const earlier = (operation?.action === "send" && this.pending.get(handle)) || [];
    const stillOpen =
      earlier.at(-1)?.operation.action === "send" && earlier.length < MAX_UNDER_ONE_HANDLE ? earlier : [];
    this.pending.set(handle, stillOpen);
    if (!operation) return;
    stillOpen.push({ request: ++this.request, operation });
    this.emit(STARTS[operation.action as keyof typeof STARTS], time, operation, this.request);
  }

  private complete(handle: number, time: number): void {
    const open = this.pending.get(handle);
    const started = open?.pop();
    if (open?.length === 0) this.pending.delete(handle);
    if (started)
      this.emit(ENDS[started.operation.action as keyof typeof ENDS], time, started.operation, started.request);
  }

  /** Undefined where the partner is none, unknown or not in the files. */
  private operationAt(row: number, { operation }: Meaning, action: Meaning["action"]): Operation | undefined {
    const known = this.process.communicator(this.field(row, Field.Communicator), this.field(row, Field.Start));
    if (!known) return undefined;
    const peer = known.peers.get(this.field(row, Field.Peer)) ?? -1;
    const [tag, size] = [this.field(row, Field.Tag), this.field(row, Field.Size)];
    if (action !== "collective") {
      const isNamed = peer >= 0 && tag >= 0 && tag < 2 ** 31;
      return isNamed ? { action, communicator: known.id, peer, tag, bytes: Math.max(0, size), received: 0 } : undefined;
    }
    // A collective that moves nothing makes nobody wait, so one whose size is not given counts as moving a byte.
    const given = size > 0 ? size : Math.max(size, this.field(row, Field.ReceiveSize));
    const bytes = operation === CollectiveOp.Barrier ? 0 : given === NULL ? 1 : Math.max(0, given);
    const isRooted =
      (operation >= CollectiveOp.Bcast && operation <= CollectiveOp.Scatterv) || operation === CollectiveOp.Reduce;
    const [sent, received] = eztraceFactors(operation, known.size, peer === this.process.rank);
    const root = isRooted ? peer : -1;
    return {
      action,
      communicator: known.id,
      peer: root,
      tag: operation,
      bytes: bytes * sent,
      received: bytes * received,
    };
  }

  private emit(kind: number, time: number, { communicator, peer, tag, bytes, received }: Operation, request = 0): void {
    this.out.add(kind, time, communicator, peer, tag, bytes, request, received);
  }

  private eachHandle(first: number, visit: (handle: number) => void): void {
    for (let row = first; row === first || this.goesOn(row); row++) visit(this.field(row, Field.Request));
  }

  private goesOn(row: number): boolean {
    return row * MPI_FIELDS < this.rows.length && this.field(row, Field.Region) < 0;
  }

  private field(row: number, field: Field): number {
    return this.rows.get(row * MPI_FIELDS + field);
  }
}

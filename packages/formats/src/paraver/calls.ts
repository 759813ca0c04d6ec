import { Type } from "./extrae.js";
import { Code, type Thread } from "./records.js";
import type { Vocabulary } from "./vocabulary.js";
import { walkThread } from "./walk.js";

/** An outermost MPI call, with what the events at its entry say about it. */
export class Call {
  leave = Number.POSITIVE_INFINITY;
  caller = 0;
  callersCaller = 0;
  callerLine = 0;
  /** The trace's own id, or -1. */
  communicator = -1;
  sent = 0;
  received = 0;
  fileBytes = 0;
  isRoot = false;
  /** Old traces give the root's place in the communicator instead. */
  rootPlace = -1;

  constructor(
    readonly enter: number,
    readonly region: number,
  ) {}

  describe(type: number, value: number): void {
    if (type === Type.Caller) this.caller = value;
    else if (type === Type.CallersCaller) this.callersCaller = value;
    else if (type === Type.CallerLine) this.callerLine = value;
    else if (type === Type.Communicator) this.communicator = value;
    else if (type === Type.Sent) this.sent = Math.max(0, value);
    else if (type === Type.Received) this.received = Math.max(0, value);
    else if (type === Type.FileBytes) this.fileBytes = Math.max(0, value);
    else if (type === Type.IsRoot) this.isRoot = value !== 0;
    else if (type === Code.RootPlace) this.rootPlace = value;
  }
}

export function callsOf(thread: Thread, vocabulary: Vocabulary, end: number): Call[] {
  const { regions } = vocabulary.table;
  const calls: Call[] = [];
  let depth = 0;
  walkThread(thread, vocabulary, end, {
    enter(time, region) {
      if (regions[region].paradigm === "mpi" && depth++ === 0) calls.push(new Call(time, region));
    },
    leave(time, region) {
      if (regions[region].paradigm === "mpi" && --depth === 0) calls[calls.length - 1].leave = time;
    },
    attribute(time, type, value) {
      if (depth === 1 && calls[calls.length - 1].enter === time) calls[calls.length - 1].describe(type, value);
    },
  });
  return calls;
}

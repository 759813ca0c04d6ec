import type { Run } from "../contracts/plugin.js";
import { EventKind } from "../model/kinds.js";
import { type CollectiveName, type FixtureOptions, TraceBuilder } from "./trace-builder.js";

const CALLS: Readonly<Record<string, string>> = {
  "(": "Init",
  ")": "Finalize",
  S: "Send",
  Y: "Ssend",
  R: "Recv",
  X: "Sendrecv",
  I: "Isend",
  J: "Irecv",
  W: "Waitall",
  P: "Probe",
  T: "Test",
};
const COLLECTIVES: Readonly<Record<string, CollectiveName>> = {
  B: "Barrier",
  A: "Allreduce",
  C: "Bcast",
  D: "Reduce",
  L: "Alltoall",
  N: "Scan",
};

type Arguments = Partial<Record<"to" | "from" | "tag" | "bytes" | "root" | "comm", number>>;

function parseArguments(text = ""): Arguments {
  return Object.fromEntries([...text.matchAll(/([a-z]+) (\d+)/g)].map(([, name, value]) => [name, Number(value)]));
}

function drawRank(
  trace: TraceBuilder,
  rank: number,
  picture: string,
  notes: string[],
  names: Record<string, string>,
): void {
  const pending: ((time: number) => void)[] = [];
  trace.enter(rank, 0, "main");
  for (const { 0: stretch, 1: letter, index: start } of picture.matchAll(/([^.])\1*/g)) {
    const end = start + stretch.length;
    const note = "SYRXIJCD".includes(letter) ? parseArguments(notes.shift()) : {};
    const { to = -1, from = -1, tag = 0, bytes = 8, root, comm = 0 } = note;
    if (letter in COLLECTIVES) {
      trace.collective(rank, [start, end], COLLECTIVES[letter], { root, bytes, communicator: comm });
      continue;
    }
    const name = letter in CALLS ? `MPI_${CALLS[letter]}` : (names[letter] ?? letter);
    trace.enter(rank, start, name);
    if ("SYX".includes(letter)) trace.add(rank, EventKind.Send, start, comm, to, tag, bytes);
    if ("RX".includes(letter)) trace.add(rank, EventKind.Recv, end, comm, from, tag, bytes);
    if (letter === "I") {
      trace.add(rank, EventKind.Isend, start, comm, to, tag, bytes, start);
      pending.push((time) => trace.add(rank, EventKind.IsendComplete, time, 0, -1, 0, 0, start));
    }
    if (letter === "J") {
      trace.add(rank, EventKind.IrecvRequest, start, 0, -1, 0, 0, start);
      pending.push((time) => trace.add(rank, EventKind.Irecv, time, comm, from, tag, bytes, start));
    }
    if (letter === "W") for (const complete of pending.splice(0)) complete(end);
    trace.leave(rank, end, name);
  }
  trace.leave(rank, picture.length, "main");
}

/**
 * A run drawn as text, one line a rank and one column a second:
 *
 *     rank 0  (ffff..SS..BB)  to 1
 *     rank 1  (..RRRRRRR.BB)  from 0
 *
 * "." is time in main, and a stretch of one small letter is a call of the region of that name in `regions`.
 * A stretch of one capital is an MPI call: S Send, Y Ssend, R Recv, X Sendrecv, I Isend, J Irecv, W Waitall, P Probe,
 * T Test, B Barrier, A Allreduce, C Bcast, D Reduce, L Alltoall, N Scan; "(" is Init and ")" Finalize.
 * Each of S, Y, R, X, I, J, C and D takes the next note: `to`, `from` or `root`, and maybe `tag`, `bytes` and `comm`.
 */
export function runFromDiagram(
  diagram: string,
  options: FixtureOptions & { readonly regions?: Readonly<Record<string, string>> } = {},
): Run {
  const lines = [...diagram.matchAll(/^\s*rank +(\d+) +(\S+)(.*)$/gm)];
  const trace = new TraceBuilder(lines.length, options);
  for (const [, rank, picture, notes] of lines)
    drawRank(trace, Number(rank), picture, notes.split(","), options.regions ?? {});
  return trace.finish();
}

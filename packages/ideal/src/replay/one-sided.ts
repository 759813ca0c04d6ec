import {
  CallKind,
  COMMUNICATION,
  type Collector,
  EventKind,
  Mark,
  PATTERNS,
  portable,
  type RowTable,
  RowWriter,
  type Run,
  WAIT_STATES,
} from "@rankscope/core";
import { hasCallsOf } from "./call-paths.js";

export enum Access {
  Put = 0,
  Get = 1,
  Lock = 2,
}

/** `call` counts from the location's first row of `calls`. An atomic operation counts as a put. */
const ACCESSES = { call: "int32", access: "uint8", peer: "int32", bytes: "float64" } as const;

/** What a run does through windows. */
export interface OneSided {
  readonly accesses: RowTable<typeof ACCESSES>;
  /** Each call that waited for a lock, with the call that released it. Undefined if no plugin finds such waits. */
  readonly handovers?: readonly (readonly [call: number, cause: number])[];
}

const collectAccesses: Collector<null, { accesses: typeof ACCESSES }> = () => {
  const accesses = new RowWriter(ACCESSES);
  let call = -1;
  let isOneSided = false;
  return {
    begin() {
      call = -1;
      isOneSided = false;
    },
    consume({ length, kind, mark, peer, tag, bytes }) {
      for (let at = 0; at < length; at++) {
        if (mark[at] & Mark.Close) isOneSided = false;
        if (mark[at] & Mark.Open) {
          call++;
          isOneSided = mark[at] >> Mark.KindShift === CallKind.OneSided;
        }
        const isTransfer = kind[at] === EventKind.RmaTransfer && peer[at] >= 0;
        if (!isOneSided || !(isTransfer || kind[at] === EventKind.Lock)) continue;
        const row = accesses.add();
        accesses.last.call[row] = call;
        accesses.last.access[row] = isTransfer ? (tag[at] === 1 ? Access.Get : Access.Put) : Access.Lock;
        accesses.last.peer[row] = peer[at];
        accesses.last.bytes[row] = bytes[at];
      }
    },
    end: () => ({ tables: { accesses: accesses.take() }, value: undefined }),
  };
};

const accessCollector = portable(import.meta.url, "ideal/accesses", collectAccesses);

async function handoversOf(run: Run): Promise<OneSided["handovers"]> {
  if (!run.has(WAIT_STATES)) return undefined;
  const handovers: [number, number][] = [];
  if (!run.definitions.regions.some(({ name }) => /mpi_win_lock/i.test(name))) return handovers;
  const waits = await run.get(WAIT_STATES);
  const pattern = PATTERNS.indexOf("wait-at-lock");
  for (const [location, first] of waits.first.entries()) {
    for (let row = first; row < waits.end[location]; row++) {
      if (waits.pattern.get(row) === pattern) handovers.push([waits.call.get(row), waits.cause.get(row)]);
    }
  }
  return handovers;
}

/** Null for a run without one-sided calls, which is then spared a pass over its events. */
export async function findOneSided(run: Run): Promise<OneSided | null> {
  await run.get(COMMUNICATION);
  if (!hasCallsOf(run, CallKind.OneSided)) return null;
  const [{ tables }, handovers] = await Promise.all([run.collect(accessCollector, null), handoversOf(run)]);
  return { accesses: tables.accesses, handovers };
}

import { type Host, portable, type RowTable, RowWriter } from "@rankscope/core";
import { createTable, type Rows, Scope, type Task } from "@rankscope/core/internal";
import { PairTable, runOnTables } from "@rankscope/engine";
import type { Groups } from "../groups.js";
import type { Periods } from "../periods.js";
import { feedDataOf, type Sources } from "./feeds.js";
import { type KernelSetup, type Settled, Sweeper, type Swept } from "./kernel.js";
import { pairKey } from "./look-back.js";
import { type Slab, slabsOf } from "./slabs.js";

const HELD_UP = { by: "row:waits" } as const;
/** For each wait for a message: the wait, in the same place of the program, that held up its cause. Or -1. */
export type HeldUp = RowTable<typeof HELD_UP>;

/** The selected waiting, charged to the work that caused it. All in ticks. */
export interface Charges {
  /** By call path and location × FILINGS + filing: direct, indirect. */
  readonly charges: PairTable;
  /**
   * By causing call path × FILINGS + filing, and waiting call path × number of patterns + pattern: the ticks that
   * it is charged for those waits, the largest charge, and that one's row.
   */
  readonly symptoms: PairTable;
  /** By waiting group and causing group. */
  readonly betweenGroups: PairTable;
  readonly serverTicks: number;
  readonly heldUp: HeldUp;
}

const SECONDS_PER_WAIT = 1e-6;

/** The rows of `HeldUp` that one slab sets. */
const LINKS = { wait: "int32", by: "int32" } as const;

const task = portable<Task<KernelSetup, Slab, Swept & { links: Rows }>>(
  import.meta.url,
  "imbalance/delay-costs",
  async ({ data, ...setup }) => {
    const sweeper = new Sweeper({ ...setup, data: { ...data, scope: data.scope && Scope.revived(data.scope) } });
    const writer = new RowWriter(LINKS);
    const noteLink = (wait: number, by: number): void => {
      const at = writer.add();
      writer.last.wait[at] = wait;
      writer.last.by[at] = by;
    };
    return async (slab) => {
      // Two locations that did not look far enough back are followed from the last collective, and then from the start.
      for (let { past } = slab; ; ) {
        const further = { ...past, timeFrom: past.timeFrom.slice(), waitsFrom: past.waitsFrom.slice() };
        let isSure = true;
        const noteDoubt = (waiter: number, cause: number, isLost: number): void => {
          if (!isLost && further.silent.has(pairKey(waiter, cause))) return;
          const isLate = [waiter, cause].some((at) => past.waitsFrom[at] > past.common[at]);
          for (const at of [waiter, cause]) {
            const call = isLate ? past.common[at] : data.communication.calls.first[at];
            further.timeFrom[at] = Math.min(further.timeFrom[at], call);
            further.waitsFrom[at] = Math.min(further.waitsFrom[at], call);
          }
          isSure = false;
        };
        const value = { ...sweeper.sweep({ ...slab, past }, { noteLink, noteDoubt }), links: writer.take() };
        if (isSure) return { value, transfer: value.tail.pieces.map(({ buffer }) => buffer) };
        past = further;
      }
    };
  },
);

function addLinks(heldUp: HeldUp, rows: Rows): void {
  const links = createTable(heldUp.store, LINKS);
  links.append(rows);
  for (let row = 0; row < links.length; row++) heldUp.by.set(links.wait.get(row), links.by.get(row));
  links.release();
}

function addRows(table: PairTable, rows: readonly number[]): void {
  for (let row = 0; row < rows.length; row += 2 + table.width) {
    const at = table.at(rows[row], rows[row + 1]);
    for (let column = 0; column < table.width; column++) table.sums[at + column] += rows[row + 2 + column];
  }
}

function addSymptoms(table: PairTable, rows: readonly number[]): void {
  for (let row = 0; row < rows.length; row += 2 + table.width) {
    const [cause, symptom, ticks, ...worst] = rows.slice(row, row + 2 + table.width);
    const at = table.at(cause, symptom);
    table.sums[at] += ticks;
    if (worst[0] > table.sums[at + 1]) table.sums.set(worst, at + 1);
  }
}

export async function sweep(
  sources: Sources,
  { groups, groupOfRank }: Groups,
  periods: Periods,
  host: Host,
): Promise<Charges> {
  const data = feedDataOf(sources);
  const [charges, symptoms, betweenGroups] = [new PairTable(2), new PairTable(3), new PairTable(1)];
  const heldUp = data.waits.alongside(HELD_UP);
  const setup = { data, periods, groupOfRank, isServer: groups.map(({ isServer }) => isServer) };
  const sweeper = new Sweeper(setup);
  const add = (settled: Settled): number[] => {
    addRows(charges, settled.charges);
    addSymptoms(symptoms, settled.symptoms);
    addRows(betweenGroups, settled.betweenGroups);
    return settled.carried;
  };
  let serverTicks = 0;
  let carried: number[] = [];
  await runOnTables(host, {
    task,
    shared: setup,
    inputs: slabsOf(data),
    estimatedSeconds: data.waits.length * SECONDS_PER_WAIT,
    onOutput({ tail, links, ...swept }) {
      carried = (tail.length + carried.length > 0 ? add(sweeper.settle(tail, carried)) : []).concat(add(swept));
      addLinks(heldUp, links);
      serverTicks += swept.serverTicks;
    },
  });
  return { charges, symptoms, betweenGroups, heldUp, serverTicks };
}

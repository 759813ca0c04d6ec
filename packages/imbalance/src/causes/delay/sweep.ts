import { type Host, portable, type RowTable } from "@rankscope/core";
import { recycle, type Task } from "@rankscope/core/internal";
import { PairTable, runOnTables } from "@rankscope/engine";
import { addRecords, viewOf } from "../../kernel-host.js";
import type { Groups } from "../groups.js";
import type { Periods } from "../periods.js";
import {
  inputsOf,
  type KernelInputs,
  type Settled,
  type Sources,
  type Swept,
  settleTail,
  sweepSlab,
} from "./kernel.js";
import { type Slab, slabsOf } from "./slabs.js";

const HELD_UP = { by: "row:waits", computeTicks: "float64" } as const;
/** For each wait for a message: the wait, in the same place of the program, that held up its cause, or -1; and what the cause computed after that. */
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

const SECONDS_PER_WAIT = 400e-9;

const task = portable<Task<KernelInputs, Slab, Swept>>(
  import.meta.url,
  "imbalance/delay-costs",
  async (inputs) => async (slab) => {
    const value = sweepSlab(inputs, slab);
    return { value, transfer: Object.values(value.records).map(({ buffer }) => buffer) };
  },
);

/** As `Link` in assembly/delay/shares.ts. */
function addLinks({ by, computeTicks }: HeldUp, records: Uint8Array): void {
  const links = viewOf(records);
  for (let at = 0; at < records.length; at += 16) {
    by.set(links.getInt32(at, true), links.getInt32(at + 4, true));
    computeTicks.set(links.getInt32(at, true), links.getFloat64(at + 8, true));
  }
}

export async function sweep(sources: Sources, groups: Groups, periods: Periods, host: Host): Promise<Charges> {
  const { communication, waits } = sources;
  const inputs = inputsOf(sources, groups, periods);
  const [charges, symptoms, betweenGroups] = [new PairTable(2), new PairTable(3), new PairTable(1)];
  const heldUp = waits.alongside(HELD_UP);
  const add = (settled: Settled): Uint8Array => {
    addRecords(charges, settled.charges, 2);
    addRecords(symptoms, settled.symptoms, 1);
    addRecords(betweenGroups, settled.betweenGroups, 1);
    return settled.carried;
  };
  let serverTicks = 0;
  let carried: Uint8Array = new Uint8Array(0);
  await runOnTables(host, {
    task,
    shared: inputs,
    inputs: slabsOf(communication, waits),
    estimatedSeconds: waits.length * SECONDS_PER_WAIT,
    onOutput({ records, isOpen, ...swept }) {
      const fromTail = isOpen || records.logged.length > 0 ? add(settleTail(inputs, records, carried)) : carried;
      const fromHead = add(records);
      carried = isOpen ? fromTail : fromHead;
      addLinks(heldUp, records.links);
      for (const used of [records.logged, records.shares, records.links]) recycle(used);
      serverTicks += swept.serverTicks;
    },
  });
  return { charges, symptoms, betweenGroups, heldUp, serverTicks };
}

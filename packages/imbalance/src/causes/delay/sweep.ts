import { type Host, portable, type RowTable, RowWriter } from "@rankscope/core";
import { createTable, type Rows, Scope, type Task } from "@rankscope/core/internal";
import { PairTable, runOnTables } from "@rankscope/engine";
import type { Groups } from "../groups.js";
import type { Periods } from "../periods.js";
import { feedDataOf, type Sources } from "./feeds.js";
import { createSweeper, type KernelSetup, type SliceCharges } from "./kernel.js";
import { type Slice, slicesOf } from "./slices.js";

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

/** The rows of `HeldUp` that one slice sets. */
const LINKS = { wait: "int32", by: "int32" } as const;

const task = portable<Task<KernelSetup, Slice, SliceCharges & { links: Rows }>>(
  import.meta.url,
  "imbalance/delay-costs",
  async ({ data, ...setup }) => {
    const links = new RowWriter(LINKS);
    const sweepSlice = createSweeper(
      { ...setup, data: { ...data, scope: data.scope && Scope.revived(data.scope) } },
      (wait, by) => {
        const at = links.add();
        links.last.wait[at] = wait;
        links.last.by[at] = by;
      },
    );
    return async (slice) => ({ value: { ...sweepSlice(slice), links: links.take() } });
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
  let serverTicks = 0;
  await runOnTables(host, {
    task,
    shared: { data, periods, groupOfRank, isServer: groups.map(({ isServer }) => isServer) },
    inputs: slicesOf(data),
    estimatedSeconds: data.waits.length * SECONDS_PER_WAIT,
    onOutput(found) {
      addRows(charges, found.charges);
      addSymptoms(symptoms, found.symptoms);
      addRows(betweenGroups, found.betweenGroups);
      addLinks(heldUp, found.links);
      serverTicks += found.serverTicks;
    },
  });
  return { charges, symptoms, betweenGroups, heldUp, serverTicks };
}

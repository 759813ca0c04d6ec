import {
  type Collector,
  type CollectorOutput,
  type EventBatch,
  EventKind,
  type EventVisitor,
  portable,
  type RowTable,
  RowWriter,
  type Run,
} from "@rankscope/core";
import { selectedWindow } from "@rankscope/core/internal";

/** `Transfers.operation` is an index into this. */
export const OPERATIONS = ["read", "write", "put", "get", "atomic"] as const;
export const FIRST_RMA = OPERATIONS.indexOf("put");

const LAYOUT = { callPath: "callPath", operation: "uint8", count: "float64", bytes: "float64" } as const;
type Layouts = { transfers: typeof LAYOUT };

/** One row for each location, call path and operation. */
export type Transfers = RowTable<typeof LAYOUT>;

/** Ticks by location. */
type Window = { readonly from: Float64Array; readonly to: Float64Array } | null;

class TransferCollector implements EventVisitor<CollectorOutput<Layouts, undefined>> {
  private readonly rows = new RowWriter(LAYOUT);
  private readonly totals = new Map<number, { count: number; bytes: number }>();
  private from = 0;
  private to = 0;
  /** Of the call that is open, if it has called nothing. A transfer counts there, as the call itself does. */
  private entered = Number.NaN;

  constructor(private readonly window: Window) {}

  begin(location: number): void {
    this.entered = Number.NaN;
    this.from = this.window?.from[location] ?? Number.NEGATIVE_INFINITY;
    this.to = this.window?.to[location] ?? Number.POSITIVE_INFINITY;
  }

  consume({ length, kind, time, tag, bytes, callPath }: EventBatch): void {
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Enter) this.entered = time[at];
      if (kind[at] === EventKind.Leave) this.entered = Number.NaN;
      if (kind[at] !== EventKind.FileTransfer && kind[at] !== EventKind.RmaTransfer) continue;
      const start = Number.isNaN(this.entered) ? time[at] : this.entered;
      if (start < this.from || start >= this.to) continue;
      const key = callPath[at] * OPERATIONS.length + tag[at] + (kind[at] === EventKind.RmaTransfer ? FIRST_RMA : 0);
      const total = this.totals.get(key) ?? { count: 0, bytes: 0 };
      if (total.count++ === 0) this.totals.set(key, total);
      total.bytes += bytes[at];
    }
  }

  end(): CollectorOutput<Layouts, undefined> {
    const { rows } = this;
    for (const [key, { count, bytes }] of this.totals) {
      const row = rows.add();
      rows.last.callPath[row] = Math.floor(key / OPERATIONS.length);
      rows.last.operation[row] = key % OPERATIONS.length;
      rows.last.count[row] = count;
      rows.last.bytes[row] = bytes;
    }
    this.totals.clear();
    return { tables: { transfers: rows.take() }, value: undefined };
  }
}

const transferCollector = portable<Collector<Window, Layouts>>(
  import.meta.url,
  "metrics/transfers",
  (window) => new TransferCollector(window),
);

/** The file and remote-memory transfers within each rank's window. */
export async function collectTransfers(run: Run, collect: Run["collect"]): Promise<Transfers> {
  const byRank = await selectedWindow(run);
  const byLocation = (ticks: Float64Array): Float64Array =>
    Float64Array.from(run.definitions.locations, ({ rank }) => ticks[rank]);
  const window = byRank && { from: byLocation(byRank.from), to: byLocation(byRank.to) };
  return (await collect(transferCollector, window)).tables.transfers;
}

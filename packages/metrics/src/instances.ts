import {
  type Collector,
  type CollectorContext,
  type CollectorOutput,
  type EventBatch,
  EventKind,
  type EventVisitor,
  portable,
  ROW_MASK,
  type RowTable,
  RowWriter,
  type Run,
} from "@rankscope/core";

const INSTANCES = { callPath: "callPath", enter: "float64", leave: "float64" } as const;
type Layouts = { instances: typeof INSTANCES };

/** Calls of some regions in time order, but for those made inside another of them. Times are in ticks. */
export type RegionInstances = RowTable<typeof INSTANCES>;

class InstanceCollector implements EventVisitor<CollectorOutput<Layouts, undefined>> {
  private readonly rows = new RowWriter(INSTANCES);
  private readonly isWanted: Uint8Array;
  private depth = 0;

  constructor(regions: readonly number[], context: CollectorContext) {
    this.isWanted = new Uint8Array(context.regions.length);
    for (const region of regions) this.isWanted[region] = 1;
  }

  begin(): void {
    this.depth = 0;
  }

  consume({ length, kind, ref, time, callPath }: EventBatch): void {
    const { rows, isWanted } = this;
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Enter) {
        if (isWanted[ref[at]] === 0 || this.depth++ > 0) continue;
        const row = rows.add();
        rows.last.callPath[row] = callPath[at];
        rows.last.enter[row] = time[at];
      } else if (kind[at] === EventKind.Leave && isWanted[ref[at]] === 1 && --this.depth === 0) {
        rows.last.leave[(rows.length - 1) & ROW_MASK] = time[at];
      }
    }
  }

  end(): CollectorOutput<Layouts, undefined> {
    return { tables: { instances: this.rows.take() }, value: undefined };
  }
}

const instanceCollector = portable<Collector<readonly number[], Layouts>>(
  import.meta.url,
  "metrics/instances",
  (regions, context) => new InstanceCollector(regions, context),
);

export async function collectInstances(run: Run, regions: readonly number[]): Promise<RegionInstances> {
  return (await run.collect(instanceCollector, regions)).tables.instances;
}

import {
  type Collector,
  type CollectorContext,
  type CollectorOutput,
  type EventBatch,
  EventKind,
  type EventVisitor,
  type Location,
  portable,
  type RowTable,
  RowWriter,
  type Run,
} from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";

const INSTANCES = { callPath: "callPath", enter: "float64", leave: "float64" } as const;
type Layouts = { instances: typeof INSTANCES };

/** Calls of some regions in time order, but for those made inside another of them. Times are in ticks. */
export type RegionInstances = RowTable<typeof INSTANCES>;

interface Wanted {
  readonly regions: readonly number[];
  /** 1 for each location to look at. */
  readonly locations: Uint8Array;
}

class InstanceCollector implements EventVisitor<CollectorOutput<Layouts, undefined>> {
  private readonly rows = new RowWriter(INSTANCES);
  private readonly isWanted: Uint8Array;
  private depth = 0;
  private isSkipped = false;

  constructor(
    private readonly wanted: Wanted,
    context: CollectorContext,
  ) {
    this.isWanted = new Uint8Array(context.regions.length);
    for (const region of wanted.regions) this.isWanted[region] = 1;
  }

  begin(location: number): void {
    this.depth = 0;
    this.isSkipped = this.wanted.locations[location] === 0;
  }

  consume({ length, kind, ref, time, callPath }: EventBatch): void {
    if (this.isSkipped) return;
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

const instanceCollector = portable<Collector<Wanted, Layouts>>(
  import.meta.url,
  "metrics/instances",
  (wanted, context) => new InstanceCollector(wanted, context),
);

export async function collectInstances(
  run: Run,
  regions: readonly number[],
  kind: Location["kind"] = "thread",
): Promise<RegionInstances> {
  const locations = Uint8Array.from(run.definitions.locations, (location) => Number(location.kind === kind));
  return (await run.collect(instanceCollector, { regions, locations })).tables.instances;
}

import {
  type Collected,
  type Collector,
  type CollectorContext,
  type CollectorOutput,
  type EventBatch,
  EventKind,
  type EventVisitor,
  portable,
  ROOT,
  RowWriter,
  type Run,
} from "@rankscope/core";
import { firstNear, ROW_MASK, streamWorkOf } from "@rankscope/core/internal";

/** A stream's kernels and copies, in time order. `launch` is the id of the call that queued it, or -1. */
const WORK = { enter: "float64", leave: "float64", launch: "float64", region: "int32", callPath: "callPath" } as const;
/** A thread is at `callPath` from `time` up to its next row. */
const HOST = { time: "float64", callPath: "callPath" } as const;
const LAUNCHES = { id: "float64", time: "float64" } as const;
type Layouts = { work: typeof WORK; host: typeof HOST; launches: typeof LAUNCHES };

/** What the streams and the threads did. Times are in ticks. */
export type Activity = Collected<Layouts, undefined>["tables"];

enum Role {
  None = 0,
  Thread = 1,
  Stream = 2,
}

class ActivityCollector implements EventVisitor<CollectorOutput<Layouts, undefined>> {
  private readonly work: RowWriter<typeof WORK>;
  private readonly host: RowWriter<typeof HOST>;
  private readonly launches: RowWriter<typeof LAUNCHES>;
  private readonly isWork: Uint8Array;
  private role = Role.None;
  private depth = 0;
  private callPath = ROOT;

  constructor(
    private readonly roles: Uint8Array,
    { regions }: CollectorContext,
  ) {
    this.work = new RowWriter(WORK);
    this.host = new RowWriter(HOST);
    this.launches = new RowWriter(LAUNCHES);
    this.isWork = Uint8Array.from(regions, (region) => Number(streamWorkOf(region) !== undefined));
  }

  begin(location: number): void {
    this.role = this.roles[location];
    this.depth = 0;
    this.callPath = ROOT;
  }

  consume(events: EventBatch): void {
    if (this.role === Role.Thread) this.onThread(events);
    else if (this.role === Role.Stream) this.onStream(events);
  }

  end(): CollectorOutput<Layouts, undefined> {
    const tables = { work: this.work.take(), host: this.host.take(), launches: this.launches.take() };
    return { tables, value: undefined };
  }

  private onThread({ length, kind, time, callPath, request }: EventBatch): void {
    const { host, launches } = this;
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Launch) {
        const row = launches.add();
        launches.last.id[row] = request[at];
        launches.last.time[row] = time[at];
      } else if (callPath[at] !== this.callPath) {
        const row = host.add();
        host.last.time[row] = time[at];
        host.last.callPath[row] = this.callPath = callPath[at];
      }
    }
  }

  private onStream({ length, kind, ref, time, request, callPath }: EventBatch): void {
    const { work, isWork } = this;
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Enter) {
        if (isWork[ref[at]] === 0 || this.depth++ > 0) continue;
        const row = work.add();
        work.last.enter[row] = time[at];
        work.last.launch[row] = -1;
        work.last.region[row] = ref[at];
        work.last.callPath[row] = callPath[at];
      } else if (kind[at] === EventKind.Launch && this.depth === 1) {
        work.last.launch[(work.length - 1) & ROW_MASK] = request[at];
      } else if (kind[at] === EventKind.Leave && isWork[ref[at]] === 1 && --this.depth === 0) {
        work.last.leave[(work.length - 1) & ROW_MASK] = time[at];
      }
    }
  }
}

const activityCollector = portable<Collector<Uint8Array, Layouts>>(
  import.meta.url,
  "metrics/device-activity",
  (roles, context) => new ActivityCollector(roles, context),
);

export async function collectActivity(run: Run, collect: Run["collect"]): Promise<Activity> {
  const { locations } = run.definitions;
  const roles = Uint8Array.from(locations, ({ kind }) =>
    kind === "device" ? Role.Stream : kind === "thread" ? Role.Thread : Role.None,
  );
  return (await collect(activityCollector, roles)).tables;
}

/** Callers mostly go forward through one thread, so the next search starts where the last one ended. */
let lastRow = -1;

/** Visits the call paths that a thread is at from `from` to `to`. Before its first event and after its last, that is the root. */
export function eachStay(
  { host }: Activity,
  thread: number,
  from: number,
  to: number,
  visit: (callPath: number, start: number, end: number) => void,
): void {
  const first = host.first[thread];
  const last = host.end[thread];
  let row = firstNear(first, last, lastRow, (at) => host.time.get(at) > from);
  lastRow = row;
  let callPath = row > first ? host.callPath.get(row - 1) : ROOT;
  for (let start = from; start < to; row++) {
    const end = row < last ? Math.min(to, host.time.get(row)) : to;
    if (end > start) visit(callPath, start, end);
    start = end;
    if (row < last) callPath = host.callPath.get(row);
  }
}

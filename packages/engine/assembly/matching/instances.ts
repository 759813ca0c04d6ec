// When the members of each collective came and went, as src/matching/instances.ts describes it.
import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { Flow, gives, takes } from "../../src/clocks/flow";
import { NO_PATTERN } from "../../src/dependence/kinds";
import { arrayOf, integerOf, keepValues } from "../tables/arrays";
import { Reader } from "../tables/reader";
import { Values } from "../values";

@unmanaged
class Rows extends Reader {
  readonly instance: Values<i32> = this.column<i32>("instance");
  readonly call: Values<i32> = this.column<i32>("call");
  readonly operation: Values<u8> = this.column<u8>("operation");
  readonly root: Values<i32> = this.column<i32>("root");
  readonly sent: Values<f64> = this.column<f64>("sent");
  readonly received: Values<f64> = this.column<f64>("received");
  readonly enter: Values<f64> = this.column<f64>("enter");
  readonly begin: Values<f64> = this.column<f64>("begin");
  readonly finish: Values<f64> = this.column<f64>("finish");
}

function times(length: i32, time: f64): Values<f64> {
  const values = Values.of<f64>(length);
  for (let at = 0; at < length; at++) values[at] = time;
  return values;
}

@unmanaged
class Arrivals {
  private readonly length: i32 = integerOf("instanceCount");
  private readonly time: Values<f64> = times(this.length, -Infinity);
  private readonly call: Values<i32> = Values.of<i32>(this.length).fill(-1, this.length);
  private readonly enter: Values<f64> = times(this.length, -Infinity);
  private readonly count: Values<i32> = Values.zeros<i32>(this.length);

  /** Ties go to the first that is noted, which is the lowest rank. */
  @inline note(instance: i32, rows: Rows, at: i32): void {
    this.count[instance] += 1;
    if (rows.enter[at] > this.enter[instance]) this.enter[instance] = rows.enter[at];
    if (rows.begin[at] <= this.time[instance]) return;
    this.time[instance] = rows.begin[at];
    this.call[instance] = rows.call[at];
  }

  toHost(time: string, call: string, enter: string, count: string): void {
    keepValues(time, this.time, this.length);
    keepValues(call, this.call, this.length);
    keepValues(enter, this.enter, this.length);
    keepValues(count, this.count, this.length);
  }
}

@unmanaged
class Timer {
  readonly rows: Rows = new Rows("collectives");
  private readonly length: i32 = integerOf("instanceCount");
  /** By operation. */
  private readonly patterns: Values<u8> = arrayOf<u8>("patterns");
  private readonly flows: Values<u8> = arrayOf<u8>("flows");
  private readonly pattern: Values<u8> = Values.of<u8>(this.length).fill(NO_PATTERN, this.length);
  private readonly operation: Values<u8> = Values.zeros<u8>(this.length);
  private readonly firstFinish: Values<f64> = times(this.length, Infinity);
  private readonly last: Arrivals = new Arrivals();
  private readonly lastSender: Arrivals = new Arrivals();
  /** Among the members that others need, and among those that need others. */
  private readonly lastGiven: Values<f64> = times(this.length, -Infinity);
  private readonly firstTaken: Values<f64> = times(this.length, Infinity);
  private mayViolate: bool = false;

  note(block: i32, rank: i32): void {
    const rows = this.rows;
    rows.seek(block);
    for (let at = 0; at < rows.rows; at++) {
      const instance = rows.instance[at];
      if (instance < 0) continue;
      const flow = i32(this.flows[rows.operation[at]]);
      const isRoot = rows.root[at] === rank;
      const finish = rows.finish[at];
      // An instance that moves no bytes keeps NO_PATTERN, unless moving bytes is not its job.
      if (rows.sent[at] > 0 || rows.received[at] > 0 || flow <= Flow.Barrier)
        this.pattern[instance] = this.patterns[rows.operation[at]];
      this.operation[instance] = rows.operation[at];
      if (finish < this.firstFinish[instance]) this.firstFinish[instance] = finish;
      this.last.note(instance, rows, at);
      if (flow === Flow.FromRoot ? isRoot : rows.sent[at] > 0) this.lastSender.note(instance, rows, at);
      if (flow === Flow.Unknown) continue;
      if (gives(flow, isRoot, rows.sent[at]) && rows.begin[at] > this.lastGiven[instance])
        this.lastGiven[instance] = rows.begin[at];
      if (!takes(flow, isRoot, rows.received[at])) continue;
      // In a scan on a communicator in world order, only the members seen so far count.
      if (flow === Flow.Prefix) this.mayViolate = this.mayViolate || finish < this.lastGiven[instance];
      else if (finish < this.firstTaken[instance]) this.firstTaken[instance] = finish;
    }
  }

  toHost(): bool {
    keepValues("pattern", this.pattern, this.length);
    keepValues("operation", this.operation, this.length);
    keepValues("firstFinish", this.firstFinish, this.length);
    this.last.toHost("last.time", "last.call", "last.enter", "last.count");
    this.lastSender.toHost("lastSender.time", "lastSender.call", "lastSender.enter", "lastSender.count");
    for (let at = 0; at < this.length; at++) if (this.firstTaken[at] < this.lastGiven[at]) return true;
    return this.mayViolate;
  }
}

/** Returns false if no collective can have ended too early. */
export function timeInstances(): bool {
  const timer = new Timer();
  const rankOf = arrayOf<i32>("rankOf");
  for (let location = 0, locations = integerOf("locations"); location < locations; location++) {
    for (let block = timer.rows.first(location); block < timer.rows.end(location); block += BLOCK_ROWS)
      timer.note(block, rankOf[location]);
  }
  return timer.toHost();
}

import type { Communication, WaitStates } from "@rankscope/core";

/** Gives all locations' waits in the order in which their causes begin, and each after the waits that held that up. */
export class WaitOrder {
  /** By location: its next wait. */
  readonly next: Int32Array;
  /** By location: when that wait is due, and its cause. */
  private readonly due: Float64Array;
  private readonly cause: Int32Array;
  /** A tournament: node n holds the earlier of the locations at 2n and 2n + 1, and location l stands at `leaves` + l. */
  private readonly winners: Int32Array;
  private readonly leaves: number;
  /** Locations whose next wait is put off for one that is due at the same time. */
  private readonly putOff: number[] = [];
  private readonly isPutOff: Uint8Array;

  constructor(
    private readonly calls: Communication["calls"],
    private readonly waits: WaitStates,
  ) {
    this.leaves = 2 ** Math.ceil(Math.log2(waits.first.length));
    this.next = Int32Array.from(waits.first);
    this.due = new Float64Array(this.leaves).fill(Number.POSITIVE_INFINITY);
    this.cause = new Int32Array(this.leaves);
    this.isPutOff = new Uint8Array(this.leaves);
    this.winners = new Int32Array(2 * this.leaves);
    for (let location = 0; location < this.leaves; location++) this.winners[this.leaves + location] = location;
    for (let node = this.leaves - 1; node > 0; node--) this.winners[node] = this.winners[2 * node];
    for (const location of this.next.keys()) this.schedule(location);
  }

  /** The location whose next wait is due, or -1. */
  first(): number {
    const { putOff, isPutOff, due, cause } = this;
    let location = putOff.pop() ?? this.winners[1];
    if (due[location] === Number.POSITIVE_INFINITY) return -1;
    for (;;) {
      isPutOff[location] = 0;
      const other = this.calls.locationOf(cause[location]);
      if (due[other] > due[location] || other === location || isPutOff[other] === 1) return location;
      if (this.waits.call.get(this.next[other]) >= cause[location]) return location;
      isPutOff[location] = 1;
      putOff.push(location);
      location = other;
    }
  }

  /** Goes on to a location's next wait. */
  pass(location: number): void {
    this.next[location]++;
    this.schedule(location);
  }

  private schedule(location: number): void {
    const { waits, due, cause, winners } = this;
    const row = this.next[location];
    if (row < waits.end[location]) {
      cause[location] = waits.cause.get(row);
      due[location] = Math.max(waits.start.get(row) + waits.ticks.get(row), this.calls.enter.get(cause[location]));
    } else due[location] = Number.POSITIVE_INFINITY;
    for (let node = this.leaves + location, winner = location; node > 1; node >>= 1) {
      const rival = winners[node ^ 1];
      if (due[rival] < due[winner] || (due[rival] === due[winner] && cause[rival] < cause[winner])) winner = rival;
      winners[node >> 1] = winner;
    }
  }
}

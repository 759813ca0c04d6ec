import { Location } from "./location";

/** Gives all locations' waits in the order in which their causes begin, and each after the waits that held that up. */
export class WaitOrder {
  /** By location: when its next wait is due, and that one's cause. */
  private readonly due: StaticArray<f64>;
  private readonly cause: StaticArray<i32>;
  /** A tournament: node n holds the earlier of the locations at 2n and 2n + 1, and location l stands at `leaves` + l. */
  private readonly winners: StaticArray<i32>;
  private readonly leaves: i32;
  /** Locations whose next wait is put off for one that is due at the same time. */
  private readonly putOff: Location[] = [];
  private readonly isPutOff: StaticArray<bool>;

  constructor(private readonly locations: Location[]) {
    const leaves = 1 << (32 - clz(locations.length));
    this.leaves = leaves;
    this.due = new StaticArray<f64>(leaves).fill(Infinity);
    this.cause = new StaticArray<i32>(leaves);
    this.isPutOff = new StaticArray<bool>(leaves);
    this.winners = new StaticArray<i32>(2 * leaves);
    for (let node = 2 * leaves - 1; node > 0; node--)
      this.winners[node] = node >= leaves ? node - leaves : this.winners[2 * node];
    for (let id = 0; id < locations.length; id++) this.schedule(locations[id]);
  }

  /** The location whose next wait is due. */
  first(): Location | null {
    if (this.due[this.winners[1]] === Infinity) return null;
    let waiter = this.putOff.length > 0 ? this.putOff.pop() : this.locations[this.winners[1]];
    for (let cause = this.heldUpCause(waiter); cause; cause = this.heldUpCause(waiter)) {
      this.isPutOff[waiter.id] = true;
      this.putOff.push(waiter);
      waiter = cause;
    }
    this.isPutOff[waiter.id] = false;
    return waiter;
  }

  schedule(location: Location): void {
    let winner = location.id;
    let due: f64 = Infinity;
    if (location.nextWait < location.endWait) {
      const wait = location.walk.waits.at(location.nextWait);
      due = wait.due;
      this.cause[winner] = wait.cause;
    }
    this.due[winner] = due;
    for (let node = this.leaves + winner; node > 1; node >>= 1) {
      const rival = this.winners[node ^ 1];
      const rivalDue = this.due[rival];
      // Both sides are always worked out, because a branch here is mispredicted half of the time.
      const isEarlier = i32(rivalDue < due) | (i32(rivalDue === due) & i32(this.cause[rival] < this.cause[winner]));
      winner ^= (winner ^ rival) & -isEarlier;
      due = this.due[winner];
      this.winners[node >> 1] = winner;
    }
  }

  /** The cause of a location's next wait, if that has an earlier wait which is due by then. */
  private heldUpCause(waiter: Location): Location | null {
    const wait = waiter.walk.waits.at(waiter.nextWait);
    const other = wait.other;
    if (this.due[other] > wait.due || other === waiter.id || this.isPutOff[other]) return null;
    const cause = this.locations[other];
    return cause.walk.waits.at(cause.nextWait).call < wait.cause ? cause : null;
  }
}

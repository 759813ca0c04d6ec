/** A row of the wait states that lies after all. */
export const NO_WAIT: i32 = i32.MAX_VALUE;
/** A wait with its two ends fills one line of the processor's cache. */
export const WAIT_BYTES: i32 = 64;

/** What two locations synchronised in. Of two in the same call, the higher counts. */
export enum Tie {
  /** Nothing, so their intervals begin with the run. */
  None = 0,
  CauseWaited = 1,
  WaiterWaited = 2,
  Collective = 3,
  Meeting = 4,
}

/** A member's part in a collective that holds all members together, or in MPI_Init. */
@unmanaged
export class Sync {
  /** When the last member came, and the member's ticks after the first had left. */
  time: f64;
  completion: f64;
  call: i32;
  instance: i32;
  communicator: i32;
  /** The location's last one on another communicator. One of all ranks makes the older ones needless. */
  older: Sync | null;
}

/** One of a wait's two locations. Its interval runs from the call `mark` to the entry into `call`. */
@unmanaged
export class End {
  location: i32;
  /** The walk replaces both calls by the numbers of their points. Until then, a `mark` of -1 is the start. */
  call: i32;
  mark: i32;
  /** The waits of the mark's call from this row on come after the synchronisation. */
  later: i32;
  /** The location's last collective, until the last that both ends share is known. */
  sync: Sync;
  /** The next in a stack of ends. */
  next: End | null;
}

@unmanaged
export class Wait {
  /** When its two locations last synchronised, as far as is known, and in what. */
  since: f64;
  tie: u8;
  traits: u8;
  /** Whether their last collective is known, and the last wait of each for the other. */
  hasCollective: bool;
  isWaiterAnswered: bool;
  isCauseAnswered: bool;

  @inline get waiter(): End {
    return changetype<End>(changetype<usize>(this) + WAIT_BYTES - 2 * offsetof<End>());
  }

  @inline get cause(): End {
    return changetype<End>(changetype<usize>(this) + WAIT_BYTES - offsetof<End>());
  }

  @inline static of(end: End): Wait {
    return changetype<Wait>(changetype<usize>(end) & ~usize(WAIT_BYTES - 1));
  }

  /** Takes a synchronisation if it is the waiter's latest so far. */
  @inline offer(tie: Tie, time: f64, waiterMark: i32, waiterLater: i32, causeMark: i32, causeLater: i32): void {
    if (waiterMark < this.waiter.mark || (waiterMark === this.waiter.mark && tie <= i32(this.tie))) return;
    this.tie = u8(tie);
    this.since = time;
    this.waiter.mark = waiterMark;
    this.waiter.later = waiterLater;
    this.cause.mark = causeMark;
    this.cause.later = causeLater;
  }
}

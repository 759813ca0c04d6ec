import { popPiece, pushPiece } from "./host";

/** A call path in which the awaited location spent more time than the waiting one. */
@unmanaged
export class Share {
  ticks: f64;
  callPath: i32;
  unused: i32;
}

/**
 * A wait, whose `total` is made of the `shares` before it in the log, of the waits from `firstHeld` up to `endHeld`, and
 * of a share of the `openingWaits` before those.
 */
@unmanaged
export class Logged {
  ticks: f64;
  selected: f64;
  total: f64;
  openingShare: f64;
  row: i32;
  location: i32;
  other: i32;
  firstHeld: i32;
  endHeld: i32;
  shares: i32;
  /** Its call path × number of patterns + its pattern. */
  symptom: i32;
  period: u16;
  flags: u8;
  openingWaits: u8;
}

const PIECE_BYTES: i32 = 256 << 10;

/** A stack of records. Its older pieces are with the host, which may move them to disk. */
export class Log {
  private readonly piece: usize = heap.alloc(PIECE_BYTES);
  private bytes: i32 = 0;

  @inline push<Record>(): Record {
    if (this.bytes + offsetof<Record>() > PIECE_BYTES) this.flush();
    this.bytes += offsetof<Record>();
    return changetype<Record>(this.piece + this.bytes - offsetof<Record>());
  }

  flush(): void {
    if (this.bytes > 0) pushPiece(this.piece, this.bytes);
    this.bytes = 0;
  }

  /** Valid until the next call. */
  @inline pop<Record>(): Record {
    if (this.bytes === 0) this.bytes = popPiece(this.piece);
    this.bytes -= offsetof<Record>();
    return changetype<Record>(this.piece + this.bytes);
  }
}

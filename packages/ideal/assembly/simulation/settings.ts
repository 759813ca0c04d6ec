/** What holds for a whole simulation. Times are in ticks. */
export class Settings {
  /** Each call begins and ends when it did, and the network is watched beside it. */
  static isPinned: bool = false;
  static overhead: f64 = 0;
  static eagerLimit: f64 = 0;
  static forcesEagerLimit: bool = false;
  /** As in `Habits`. */
  static bufferBytes: f64 = 0;
  static isByteStream: bool = false;
  static burstTicks: f64 = 0;
  static hasBursts: bool = false;
  /** A message that holds a link for no longer meets no contention. */
  static negligibleTicks: f64 = 0;
}

/** Marks a time that is not known yet. */
export const UNKNOWN: f64 = -0.5;

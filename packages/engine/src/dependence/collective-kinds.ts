// The kernel imports this file too, so it holds only numbers.

/** Operations that have the same rule. */
export enum Family {
  Other = 0,
  Barrier = 1,
  /** Every member that receives anything needs every other. */
  NeedsAll = 2,
  Broadcast = 3,
  Reduce = 4,
  Scan = 5,
}

/** What kind of communicator one is. */
export enum Group {
  Alone = 0,
  Several = 1,
  Inter = 2,
}

/** These stand above an instance's pattern. */
export enum InstanceFlag {
  /** Only the members that send arrive, and only those that receive wait. */
  BySenders = 256,
  /** It is a scan, or some members left early. */
  Chained = 512,
}

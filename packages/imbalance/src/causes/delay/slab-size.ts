/** Enough slabs for threads to end together, each long enough to repay setting up every location. */
export const callsInSlab = (calls: number, locations: number): number =>
  Math.max(1 << 18, 512 * locations, Math.min(calls / 32, 1 << 20));

/** What finding the last synchronisations may add to a slab's work. All slabs together may add as much again. */
export const LOOK_BACK = 0.3;

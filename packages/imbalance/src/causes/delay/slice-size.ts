/** Enough slices for threads to end together, each long enough to repay setting up every location. */
export const callsInSlice = (calls: number, locations: number): number =>
  Math.max(1 << 18, 512 * locations, Math.min(calls / 32, 1 << 20));

/** A few hundredths of a second of work, and enough for each location to repay setting it up. */
export const callsInSlice = (locations: number): number => Math.max(1 << 18, 512 * locations);

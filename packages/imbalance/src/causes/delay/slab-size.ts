/** A slab's waits should stay in the processor's cache, but be enough to repay setting up every location. */
export const waitsInSlab = (locations: number): number => Math.min(1 << 17, Math.max(1 << 14, 512 * locations));

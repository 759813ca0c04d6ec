/** In one doubling, about one in seven real series falls behind its forecast by more than this, with no warning. */
export const SURPRISE = 0.3;

/** How much of the error on measured points carries over to the next doubling. */
const CARRY_OVER = 0.4;
/**
 * What each doubt adds on either side, fitted to real series. A run may always meet a new limit and be slower. It is
 * much faster only if the last run was slow by chance, which shows as models that disagree.
 */
const BELOW = { surprise: 0.25, spread: 2 };
const ABOVE = { surprise: 1, spread: 0.4 };
/** The doubt grows with this power of the doublings. */
const GROWTH = 0.7;
/** No interval reaches further than this: past it, it says only that nothing is known. */
const MAX_WIDTH = 3;

/** All but `reach` are logarithms of ratios. */
export interface Doubt {
  /** How many doublings lie between the place and the measurements. */
  readonly reach: number;
  readonly surprise: number;
  /** Of the repeats at one place. */
  readonly noise: number;
  /** As for a `Curve`. */
  readonly error: number;
  readonly spread: number;
}

/** The interval that is meant to hold four of five true values. */
export function intervalOf(seconds: number, { reach, surprise, noise, error, spread }: Doubt): [number, number] {
  const [below, above] = [BELOW, ABOVE].map((side) => {
    const ahead = Math.hypot(side.surprise * surprise, CARRY_OVER * error) * Math.max(reach, 0.05) ** GROWTH;
    return Math.min(MAX_WIDTH, Math.hypot(ahead, reach > 0 ? side.spread * spread : 0, noise));
  });
  return [seconds * Math.exp(-below), seconds * Math.exp(above)];
}

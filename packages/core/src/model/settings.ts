/** How runs are analysed, whatever the analysis. */
export interface Settings {
  /** Refuse input that would need a repair. */
  readonly strict?: boolean;
  /** Whether clocks that contradict the messages are corrected. They are by default. */
  readonly correctClocks?: boolean;
  /** The share of the run below which a problem is no finding. */
  readonly minShare?: number;
  /** How many steps the real job has, of which the run shows a few. */
  readonly productionSteps?: number;
  /** Which loop's iterations are the steps: its number in the `loops` table of `phases`. */
  readonly loop?: number;
  /** Named sets of ranks that run different programs. */
  readonly groups?: Readonly<Record<string, readonly number[]>>;
}

const DEFAULT_MIN_SHARE = 0.02;

export function minShareOf({ settings }: { readonly settings: Settings }): number {
  return settings.minShare ?? DEFAULT_MIN_SHARE;
}

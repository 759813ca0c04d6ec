import type { Run } from "../contracts/plugin.js";
import { InputError } from "../errors.js";
import { STEPS } from "../keys/steps.js";

/** A run's iterations, without its start-up and shutdown. */
export interface SteadyPart {
  readonly run: Run;
  readonly steps: number;
  /** Production steps over recorded steps, or 1. In the real job a quantity is whole + (weight - 1) × steady. */
  readonly weight: number;
}

/** Null if the run has no loop. */
export async function steadyPart(run: Run): Promise<SteadyPart | null> {
  const { productionSteps } = run.settings;
  const loop = run.trace && run.has(STEPS) ? await run.get(STEPS) : null;
  if (!loop && productionSteps !== undefined) {
    throw new InputError(`${run.path}: --production-steps needs a trace with a main loop, and none was found.`);
  }
  if (!loop) return null;
  const [first, last] = run.selection.steps ?? [1, loop.count];
  const steps = last - first + 1;
  return { run: run.narrow({ steps: [first, last] }), steps, weight: (productionSteps ?? steps) / steps };
}

/**
 * Views of a run whose weighted sum is the real job: the run itself, and with `--production-steps` its steps once more
 * for all those that were not recorded.
 */
export async function productionViews(run: Run): Promise<{ run: Run; weight: number }[]> {
  const steady = run.settings.productionSteps === undefined ? null : await steadyPart(run);
  return [{ run, weight: 1 }, ...(steady ? [{ run: steady.run, weight: steady.weight - 1 }] : [])];
}

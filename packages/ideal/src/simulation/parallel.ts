import { portable, type Run } from "@rankscope/core";
import type { Task } from "@rankscope/core/internal";
import type { Times } from "../replay/timeline.js";
import type { Script } from "./script.js";
import type { Habits, Setup } from "./setup.js";
import { type Simulated, simulate } from "./simulate.js";

interface Shared {
  readonly script: Script;
  readonly habits: Habits;
  readonly delays: Times;
}

const SECONDS_PER_STEP = 1e-7;
/** A step's row and its delay. */
const BYTES_PER_STEP = 29;

const simulation = portable<Task<Shared, Setup, Simulated>>(
  import.meta.url,
  "ideal/simulate",
  async ({ script, habits, delays }) =>
    async (setup) => ({ value: simulate(script, setup, habits, { delays }) }),
);

/** Plays one script on many networks, on all cores if a second copy of it fits in memory. */
export async function simulateAll(
  { host }: Run,
  script: Script,
  delays: Times,
  habits: Habits,
  setups: readonly Setup[],
): Promise<Simulated[]> {
  const { steps } = script;
  const results: Simulated[] = [];
  const note = (result: Simulated): void => {
    results.push(result);
    if (setups.length > 1) host.onProgress?.("Replaying", results.length / setups.length);
  };
  const fits = steps.length * BYTES_PER_STEP < host.store.budgetBytes / 2;
  if (!host.executor || !fits || setups.length < 2 || setups.some(({ topology }) => topology)) {
    for (const setup of setups) note(simulate(script, setup, habits, { delays }));
    return results;
  }
  await host.executor({
    task: simulation,
    shared: { script, habits, delays },
    inputs: setups,
    estimatedSeconds: setups.length * steps.length * SECONDS_PER_STEP,
    onOutput: note,
  });
  return results;
}

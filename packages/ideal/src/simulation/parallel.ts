import { portable, type Run } from "@rankscope/core";
import type { Task } from "@rankscope/core/internal";
import { runOnTables } from "@rankscope/engine";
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

const simulation = portable<Task<Shared, Setup, Simulated>>(
  import.meta.url,
  "ideal/simulate",
  async ({ script, habits, delays }) =>
    async (setup) => ({ value: simulate(script, setup, habits, { delays }) }),
);

/** Plays one script on many networks, on all cores. */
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
  if (setups.length < 2 || setups.some(({ topology }) => topology)) {
    for (const setup of setups) note(simulate(script, setup, habits, { delays }));
    return results;
  }
  await runOnTables(host, {
    task: simulation,
    shared: { script, habits, delays },
    inputs: setups,
    estimatedSeconds: setups.length * steps.length * SECONDS_PER_STEP,
    onOutput: note,
  });
  return results;
}

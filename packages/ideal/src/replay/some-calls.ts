import { COMMUNICATION, type Communication, portable, type Run } from "@rankscope/core";
import { ROW_MASK, type Task } from "@rankscope/core/internal";
import { runOnTables } from "@rankscope/engine";
import { GRAPH } from "../keys.js";
import type { Changes } from "../what-if/changes.js";
import type { Costs, Course } from "./dependence.js";
import { replayTimeline, type Stuck } from "./engine.js";
import { TIMES, Timeline } from "./timeline.js";

interface Setup {
  readonly communication: Communication;
  readonly course: Course;
  readonly costs: Costs;
  readonly changes: Changes;
}

const SECONDS_PER_CALL = 30e-9;

const task = portable<Task<Setup, readonly number[], Float64Array | Stuck>>(
  import.meta.url,
  "ideal/replay",
  async ({ communication, course, costs, changes }) =>
    async (wanted) => {
      const timeline = replayTimeline(communication, course, costs, changes, wanted);
      if ("stuck" in timeline) return { value: timeline };
      const value = Float64Array.from(wanted, (call) => timeline.enters.ticks.get(call));
      timeline.release();
      return { value };
    },
);

/** A timeline that knows only when the `wanted` calls begin. Another thread replays it, where one is free. */
export async function replaySomeCalls(
  run: Run,
  costs: Costs,
  changes: Changes,
  wanted: readonly number[],
): Promise<Timeline | Stuck> {
  const [communication, { rows, joins, keeps, polls }] = await Promise.all([run.get(COMMUNICATION), run.get(GRAPH)]);
  const outputs: (Float64Array | Stuck)[] = [];
  await runOnTables(run.host, {
    task,
    shared: { communication, course: { rows, joins, keeps, polls }, costs, changes },
    inputs: [wanted],
    estimatedSeconds: communication.calls.length * SECONDS_PER_CALL,
    onOutput: (output) => outputs.push(output),
  });
  const [times] = outputs;
  if ("stuck" in times) return times;
  const enters = communication.calls.alongside(TIMES);
  for (const [at, call] of wanted.entries()) enters.ticks.writablePage(call)[call & ROW_MASK] = times[at];
  return new Timeline(communication, communication.start, enters, { gaps: changes.gaps });
}

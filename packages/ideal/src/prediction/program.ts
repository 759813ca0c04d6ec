import { type Calibration, DEADLOCK_ADVICE, spanTicks } from "../calibration/calibrate.js";
import type { Graph } from "../replay/dependence.js";
import { replayTimeline } from "../replay/engine.js";
import { replayedTicks } from "../replay/span.js";
import { stuckError } from "../replay/stuck.js";
import { TIMES, type Timeline, type Times } from "../replay/timeline.js";
import { delaysOf, timelineOf, type Work } from "../simulation/pacing.js";
import { simulateAll } from "../simulation/parallel.js";
import type { Script } from "../simulation/script.js";
import type { Setup } from "../simulation/setup.js";
import { simulate } from "../simulation/simulate.js";
import type { Changes } from "../what-if/changes.js";
import type { Measure } from "./measure.js";

/** A program, as recorded or changed, ready to be played. */
export interface Program {
  /** The time of the part that is asked about, on each network. */
  seconds(setups: readonly Setup[]): Promise<number[]>;
  timeline(setup: Setup): Timeline;
  /** Turns the time of that part in a timeline into the one that `seconds` gives, where the two differ. */
  corrected?(seconds: number): number;
}

function secondsIn(timeline: Timeline, measure: Measure, { sources }: Calibration): number {
  const ticks = measure(timeline);
  timeline.release();
  return ticks / sources.run.ticksPerSecond;
}

/** For any network. */
export function simulatedProgram(calibration: Calibration, script: Script, work: Work, measure?: Measure): Program {
  const { sources, habits } = calibration;
  const delays: Times = delaysOf(sources.communication, script, work);
  const timeline = (setup: Setup): Timeline => {
    const after = script.steps.alongside(TIMES);
    spanTicks(sources, simulate(script, setup, habits, { delays }, after), DEADLOCK_ADVICE);
    const times = timelineOf(sources.communication, script, work, after);
    after.release();
    return times;
  };
  return {
    timeline,
    async seconds(setups) {
      if (measure) return setups.map((setup) => secondsIn(timeline(setup), measure, calibration));
      const results = await simulateAll(sources.run, script, delays, habits, setups);
      return results.map((result) => spanTicks(sources, result, DEADLOCK_ADVICE) / sources.run.ticksPerSecond);
    },
  };
}

/** For the recorded network only, where each call's recorded cost is better than any model of it. */
export function recordedProgram(calibration: Calibration, graph: Graph, changes: Changes, measure?: Measure): Program {
  const { run, communication, span } = calibration.sources;
  const timeline = (): Timeline => {
    const outcome = replayTimeline(communication, graph, "recorded", changes);
    if ("stuck" in outcome) throw stuckError(run, communication, outcome.stuck);
    return outcome;
  };
  const ticksOf: Measure = measure ?? ((times) => (times ? replayedTicks(span, times) : span.ticks));
  return { timeline, seconds: async (setups) => setups.map(() => secondsIn(timeline(), ticksOf, calibration)) };
}

import type { Replay, Run } from "@rankscope/core";
import { checkedOptions } from "@rankscope/core/internal";
import { replayedTicks } from "../replay/span.js";
import { predictOptions } from "./options.js";
import { createPredictor } from "./predictor.js";

/** One replay with the options of `predict`. */
export async function predictedReplay(run: Run, options: object): Promise<Replay> {
  const { program, targets, calibration, measure } = await createPredictor(
    run,
    checkedOptions("The replay", predictOptions, options),
    run.host.files,
  );
  const { span } = calibration.sources;
  const timeline = program.timeline(targets[0]);
  calibration.work.own.release();
  const seconds = replayedTicks(span, timeline) / run.ticksPerSecond;
  return {
    seconds: measure ? seconds : (program.corrected?.(seconds) ?? seconds),
    recordedSeconds: span.ticks / run.ticksPerSecond,
    retimed: () => timeline.retime(run),
  };
}

import type { Replay, Run } from "@rankscope/core";
import { checkedOptions } from "@rankscope/core/internal";
import { replayedTicks } from "../replay/span.js";
import { predictOptions } from "./options.js";
import { createPredictor } from "./predictor.js";

/** One replay with the options of `predict`. */
export async function predictedReplay(run: Run, options: object): Promise<Replay> {
  const { program, targets, calibration } = await createPredictor(
    run,
    checkedOptions("The replay", predictOptions, options),
    run.host.files,
  );
  const { span } = calibration.sources;
  const timeline = program.timeline(targets[0]);
  calibration.work.own.release();
  return {
    seconds: replayedTicks(span, timeline) / run.ticksPerSecond,
    recordedSeconds: span.ticks / run.ticksPerSecond,
    retimed: () => timeline.retime(run),
  };
}

import { COMMUNICATION, InputError, LOOPS, PROFILE, type Provider, STEPS } from "@rankscope/core";
import { SEGMENTS } from "@rankscope/core/internal";
import { DEVICE_ACTIVITY, hasStreams } from "./devices/keys.js";
import { TRANSFERS } from "./io/keys.js";

const loops: Provider = {
  key: LOOPS,
  needs: [PROFILE, COMMUNICATION, SEGMENTS],
  compute: async (run) => (await import("./steps/loops.js")).findLoops(run),
};

const steps: Provider = { key: STEPS, compute: async (run) => (await run.get(LOOPS)).steps };

const deviceActivity: Provider = {
  key: DEVICE_ACTIVITY,
  collects: hasStreams,
  async compute(run, collect) {
    if (!hasStreams(run)) throw new InputError(`${run.path}: it has no device streams.`);
    return (await import("./devices/activity.js")).collectActivity(run, collect);
  },
};

const transfers: Provider = {
  key: TRANSFERS,
  narrowed: true,
  // A window in time is known only after a pass over the events.
  collects: ({ selection: { from, to, steps } }) => from === undefined && to === undefined && !steps,
  compute: async (run, collect) => (await import("./io/transfers.js")).collectTransfers(run, collect),
};

export const providers: readonly Provider[] = [loops, steps, deviceActivity, transfers];

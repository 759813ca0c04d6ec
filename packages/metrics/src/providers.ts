import { COMMUNICATION, LOOPS, PROFILE, type Provider, STEPS } from "@rankscope/core";
import { SEGMENTS } from "@rankscope/core/internal";
import { DEVICE_ACTIVITY } from "./devices/keys.js";

const loops: Provider = {
  key: LOOPS,
  needs: [PROFILE, COMMUNICATION, SEGMENTS],
  compute: async (run) => (await import("./steps/loops.js")).findLoops(run),
};

const steps: Provider = { key: STEPS, compute: async (run) => (await run.get(LOOPS)).steps };

const deviceActivity: Provider = {
  key: DEVICE_ACTIVITY,
  compute: async (run) => (await import("./devices/activity.js")).collectActivity(run),
};

export const providers: readonly Provider[] = [loops, steps, deviceActivity];

import { COMMUNICATION, PROFILE, type Provider, SEGMENTS, STEPS } from "@rankscope/core";
import { DEVICE_ACTIVITY } from "./devices/keys.js";

const steps: Provider = {
  key: STEPS,
  needs: [PROFILE, COMMUNICATION, SEGMENTS],
  compute: async (run) => (await import("./steps/steps.js")).findSteps(run),
};

const deviceActivity: Provider = {
  key: DEVICE_ACTIVITY,
  compute: async (run) => (await import("./devices/activity.js")).collectActivity(run),
};

export const providers: readonly Provider[] = [steps, deviceActivity];

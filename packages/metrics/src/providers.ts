import { COMMUNICATION, PROFILE, type Provider, SEGMENTS, STEPS } from "@rankscope/core";

const steps: Provider = {
  key: STEPS,
  needs: [PROFILE, COMMUNICATION, SEGMENTS],
  compute: async (run) => (await import("./steps/steps.js")).findSteps(run),
};

export const providers: readonly Provider[] = [steps];

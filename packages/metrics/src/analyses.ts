import { defineAnalysis, PROFILE } from "@rankscope/core";
import * as z from "zod";

// Every command loads this file, so the analyses themselves are imported only when they run.

export const profile = defineAnalysis({
  name: "profile",
  description: "Where the time went, by class, region and call path",
  examples: ["RUN", "RUN --ungroup"],
  needs: [PROFILE],
  options: z.object({
    ungroup: z.boolean().optional().describe("Show each MPI function in the flat profile, not MPI as one row"),
  }),
  summary: false,
  run: async ([run], options) => (await import("./profile/profile.js")).profileOf(run, options),
});

import { count, list } from "@rankscope/core/schema";
import { networkOptions } from "@rankscope/ideal";
import * as z from "zod";

export const MAX_RANKS = 1e9;

const size = z.coerce
  .number("a size is a number such as 4096 or 2.5e6.")
  .positive("a size must be above zero.")
  .max(1e30, "this size is too large.")
  .meta({ placeholder: "N" });

export const scaleOptions = z.object({
  at: list(count().refine((ranks) => ranks <= MAX_RANKS, "this is more than a billion ranks."))
    .optional()
    .describe("rank counts to predict, such as 128,256"),
  sizes: list(size).optional().describe("the problem size of each run, in the order given"),
  atSize: list(size).optional().describe("problem size to predict: one, or one for each of --at"),
  weak: z.boolean().optional().describe("weak scaling: the problem grows with the ranks"),
  metric: z
    .string()
    .optional()
    .meta({ placeholder: "NAME" })
    .describe("the metric of an Extra-P file that is the time"),
  wholeRun: z.boolean().optional().describe("model start-up and shutdown as call paths"),
  ...networkOptions,
});

export type ScaleOptions = z.output<typeof scaleOptions>;

import * as z from "zod";
import type { Finding, Warning } from "../contracts/result.js";

const callPath = () => z.array(z.string()).describe("Region names, outermost first.");

export function finding(): z.ZodType<Finding> {
  return z.looseObject({
    id: z.string().describe("The kind of finding."),
    headline: z.string().optional().describe("The kind of problem, and what a fix would gain."),
    title: z.string().describe("Symptom and cause."),
    advice: z.string(),
    seconds: z.number().nullable().describe("The time at stake, summed over ranks, or null if it cannot be told."),
    part: z.enum(["start-up", "shutdown"]).optional().describe("Set if it lies outside the run's steps."),
    callPath: callPath().optional(),
    ranks: z.array(z.number()).optional().describe("Ranks in MPI_COMM_WORLD."),
    source: z.string().optional().describe("The cause's file and line."),
    evidence: z.array(z.string()).optional(),
    instance: z
      .looseObject({ startSeconds: z.number(), endSeconds: z.number() })
      .optional()
      .describe("Its worst instance, from the run's first event."),
    remedy: z.looseObject({ kind: z.enum(["balance", "non-blocking", "remove"]), callPath: callPath() }).optional(),
    gainSeconds: z.number().optional().describe("By how much the remedy shortens the run, when replayed."),
  });
}

export function warning(): z.ZodType<Warning> {
  return z.looseObject({ code: z.string(), message: z.string() });
}

/** What `--format json` prints. result.schema.json is made from it. */
export function resultJson(): z.ZodType {
  const cell = z
    .union([z.number(), z.string(), z.boolean(), z.null(), z.array(z.string()), z.array(z.number())])
    .describe("In seconds, bytes or as a fraction from 0 to 1. An unknown value is null.");
  return z
    .looseObject({
      schema: z.literal(1),
      analysis: z.string().describe("The command that made it."),
      verdict: z.string().optional().describe("The answer in a sentence or two."),
      failure: z.string().optional().describe("The threshold that was crossed, if the exit code is 1."),
      tables: z.record(z.string(), z.array(z.record(z.string(), cell))).describe("Each table's rows, by its name."),
      findings: z.array(finding()).describe("The most important first."),
      warnings: z.array(warning()),
    })
    .meta({ title: "rankscope result", description: "Later releases may add tables, columns and properties." });
}

import { count } from "@rankscope/core/schema";
import * as z from "zod";

const text = (placeholder: string) => z.string().meta({ placeholder }).optional();

export const slurmFlags = z.object({
  slurm: z.boolean().optional().describe("share the work among Slurm tasks; the flags below imply it"),
  slurmAll: z.boolean().optional().describe("also the steps that are shorter than the queue"),
  slurmPartition: text("NAME").describe("the partition to submit to"),
  slurmAccount: text("NAME").describe("the account to charge"),
  slurmTime: text("LIMIT").describe("each task's time limit, as in 10 or 1:00:00"),
  slurmTasks: count().optional().describe("how many tasks (default: one for each 256 MiB, up to 200)"),
  slurmDir: text("DIR").describe("a folder that all nodes see (default: this one)"),
  slurmOption: z
    .array(z.string().regex(/^-/, "expected one flag of sbatch or srun with its value, as in --mem=8G."))
    .meta({ placeholder: "FLAG" })
    .optional()
    .describe("a flag to pass on, as in --qos=debug"),
});

export type SlurmOptions = z.infer<typeof slurmFlags>;

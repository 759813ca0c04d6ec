import type { Counter } from "@rankscope/core";
import { count, list, machine, mesh, torus } from "@rankscope/core/schema";
import * as z from "zod";

const file = (): z.ZodOptional<z.ZodString> => z.string().min(1).meta({ placeholder: "FILE" }).optional();

export const placementOptions = z.object({
  ranksPerNode: count().optional().describe("ranks on each node (default: as recorded)"),
  torus: torus().optional().describe("nodes form a torus such as 4x4x2, not a switch"),
  mesh: mesh().optional().describe("nodes form a torus without wrap-around"),
  machine: machine().optional().describe("bluegene-q, or a machine's JSON file"),
  placement: file().describe("also rate this rankfile, host file or mapfile"),
  rankfile: file().describe("write the best placement for Open MPI"),
  hostfile: file().describe("write it as a Slurm host file"),
  mapfile: file().describe("write it as torus coordinates, a line a rank"),
  hosts: list(
    z
      .string()
      .regex(/^\w[\w.@-]*$/, 'give plain host names, as "scontrol show hostnames" prints them.')
      .meta({ placeholder: "NAME" }),
  )
    .refine((hosts) => new Set(hosts).size === hosts.length, "a host is named twice.")
    .optional()
    .describe("the nodes' names for those files, in order"),
  coresPerRank: count().optional().describe("cores that the rankfile binds each rank to"),
});
export type PlacementOptions = z.infer<typeof placementOptions>;

export const countersOptions = z.object({
  machine: placementOptions.shape.machine,
  ranksPerNode: placementOptions.shape.ranksPerNode,
  threadsPerCore: list(count()).optional().describe("hardware threads in use on a core, for each run"),
  inclusive: z.boolean().optional().describe("count a region's callees too"),
});
export type CountersOptions = z.infer<typeof countersOptions>;

/** Score-P keeps its own books in metrics too. */
const BOOKKEEPING = /^(?:task_migration_|(?:io_)?bytes_|(?:DE)?ALLOCATION_SIZE$|max active tasks|maximum_heap)/;

export function isHardwareCounter({ name, accumulated }: Counter): boolean {
  return accumulated && !BOOKKEEPING.test(name);
}

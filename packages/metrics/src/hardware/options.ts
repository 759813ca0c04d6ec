import { count, list, machine, mesh, torus } from "@rankscope/core/schema";
import * as z from "zod";

const file = (): z.ZodOptional<z.ZodString> => z.string().min(1).meta({ placeholder: "FILE" }).optional();

export const placementOptions = z.object({
  ranksPerNode: count().optional().describe("Ranks on each node; by default as on the machine, or as recorded"),
  torus: torus().optional().describe("Nodes form a torus, such as 4x4x4x4x2; by default they hang on one switch"),
  mesh: mesh().optional().describe("Nodes form a mesh: a torus without wrap-around"),
  machine: machine().optional().describe("bluegene-q, or a file that describes a machine"),
  placement: file().describe("Also rate this rankfile, host file or file of coordinates"),
  rankfile: file().describe("Write the searched placement as an Open MPI rankfile"),
  hostfile: file().describe("Write it as a Slurm host file"),
  mapfile: file().describe("Write it as one line of torus coordinates a rank"),
  hosts: list(
    z
      .string()
      .regex(/^\w[\w.@-]*$/, 'give plain host names, as "scontrol show hostnames" prints them.')
      .meta({ placeholder: "NAME" }),
  )
    .refine((hosts) => new Set(hosts).size === hosts.length, "a host is named twice.")
    .optional()
    .describe("The nodes' names in those files, in order"),
  coresPerRank: count().optional().describe("Cores that the rankfile binds each rank to"),
});
export type PlacementOptions = z.infer<typeof placementOptions>;

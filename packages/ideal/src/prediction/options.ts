import { machine, mesh, torus } from "@rankscope/core/schema";
import * as z from "zod";
import { linkLatency, networkOptions } from "../network/options.js";

export const wholeRun = z.boolean().optional().describe("include start-up and shutdown");

/** A flag that may be repeated. Its values are not split, because names of regions have commas. */
function repeated<T>(item: z.ZodType<T>, placeholder: string): z.ZodType<T[], unknown> {
  return z.preprocess((input) => [input].flat(), z.array(item)).meta({ placeholder });
}

const speedUp = z.string().transform((text, context) => {
  const [, region, digits] = /^(.+)=\s*([^=]+?)\s*[x×]?$/s.exec(text) ?? [];
  const factor = Number(digits);
  if (!(factor >= 1e-6)) context.addIssue(`"${text}" is not a region and a factor above zero, such as solve=2.`);
  return { region: region?.trim(), factor };
});

const region = z.string().min(1);

export const predictOptions = z.object({
  ...networkOptions,
  grid: z.boolean().optional().describe("try 24 InfiniBand networks (the default)"),
  balance: repeated(region, "REGION").optional().describe("share a region's work evenly among the ranks"),
  speedUp: repeated(speedUp, "REGION=FACTOR").optional().describe("make a region's computation faster"),
  nonBlocking: repeated(region, "REGION").optional().describe("make a region's exchanges non-blocking"),
  machine: machine().optional().describe("take the network from a machine file, or bluegene-q"),
  placement: z
    .string()
    .min(1)
    .optional()
    .meta({ placeholder: "FILE" })
    .describe("place the ranks by this rankfile, host file or mapfile"),
  torus: torus().optional().describe("nodes form a torus, such as 4x4x2"),
  mesh: mesh().optional().describe("nodes form a torus without wrap-around"),
  hopLatency: linkLatency().optional().describe("added latency for each hop after the first"),
  wholeRun,
});

export type PredictOptions = z.output<typeof predictOptions>;

import { bytes, bytesPerSecond, count, list, seconds } from "@rankscope/core/schema";
import * as z from "zod";
import { ALGORITHMS, type AlgorithmChoice, type Collective } from "./model.js";

/** Longer than any network's, and short enough that times stay exact. */
const MAX_LATENCY = 3600;

export const linkLatency = (): z.ZodType<number, unknown> =>
  seconds()
    .refine((time) => time <= MAX_LATENCY, "give at most an hour, with a unit as in 4us.")
    .meta({ placeholder: "TIME" });

export const linkBandwidth = (): z.ZodType<number, unknown> =>
  z
    .preprocess(
      (input) => (/^(inf(inity)?|unlimited)$/i.test(String(input)) ? Number.MAX_VALUE / 2 : input),
      bytesPerSecond().refine((rate) => rate >= 1000, "give a rate of at least 1kB/s with its unit, as in 10Gb/s."),
    )
    .transform((rate) => (rate > 1e300 ? Number.POSITIVE_INFINITY : rate))
    .meta({ placeholder: "RATE" });

const algorithm = z
  .string()
  .transform((text, context): AlgorithmChoice => {
    const [collective, name] = text
      .toLowerCase()
      .replace(/^mpi_/, "")
      .replaceAll("_", "-")
      .split(/\s*=\s*/);
    const known: readonly string[] | undefined = Object.hasOwn(ALGORITHMS, collective)
      ? ALGORITHMS[collective as Collective]
      : undefined;
    if (!known) context.addIssue(`"${text}" names no collective. They are: ${Object.keys(ALGORITHMS).join(", ")}.`);
    else if (!known.includes(name))
      context.addIssue(`"${text}": the choices for ${collective} are ${known.join(", ")}.`);
    return { [collective]: name };
  })
  .meta({ placeholder: "COLLECTIVE=NAME" });

/** The flags that describe networks, as the shape of a zod object. The first three are lists, to be combined. */
export const networkOptions = {
  latency: list(linkLatency()).optional().describe("latencies between nodes, such as 4us,1.5us"),
  bandwidth: list(linkBandwidth()).optional().describe("payload rates of a link, such as 10Gb/s,20Gb/s"),
  ranksPerNode: list(count()).optional().describe("how many ranks share a node's link, such as 1,8"),
  recordedOn: z
    .string()
    .optional()
    .meta({ placeholder: "TIME,RATE|FILE" })
    .describe("the network that the run had, as 4us,10Gb/s or a ping-pong benchmark's output"),
  nodeLatency: linkLatency().optional().describe("latency inside a node"),
  nodeBandwidth: linkBandwidth().optional().describe("bandwidth inside a node"),
  overhead: linkLatency().optional().describe("CPU time for a message, at each end"),
  eagerLimit: bytes().optional().describe("size from which a message waits for its receive"),
  algorithm: list(algorithm)
    .transform((choices): AlgorithmChoice => Object.assign({}, ...choices))
    .meta({ placeholder: "COLLECTIVE=NAME,…" })
    .optional()
    .describe("collective algorithms, such as allreduce=ring"),
  alltoallContention: z
    .union([z.number(), z.string()])
    .optional()
    .meta({ placeholder: "FACTOR|FILE" })
    .describe("how much slower an all-to-all is, or a benchmark's output that shows it"),
};

export type NetworkOptions = z.output<z.ZodObject<typeof networkOptions>>;

import { bytes, bytesPerSecond, count, list, seconds } from "@rankscope/core/schema";
import * as z from "zod";
import { ALGORITHMS, type AlgorithmChoice, type Collective } from "./model.js";

const bandwidth = (): z.ZodType<number, unknown> =>
  z
    .preprocess(
      (input) => (/^(inf(inity)?|unlimited)$/i.test(String(input)) ? Number.MAX_VALUE / 2 : input),
      bytesPerSecond().refine((rate) => rate > 0, "a bandwidth must be above zero."),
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
  latency: list(seconds()).optional().describe("latencies between nodes, such as 4us,1.5us"),
  bandwidth: list(bandwidth()).optional().describe("payload rates of a link, such as 10Gb/s,20Gb/s"),
  ranksPerNode: list(count()).optional().describe("how many ranks share a node's link, such as 1,8"),
  recordedOn: z
    .string()
    .optional()
    .meta({ placeholder: "TIME,RATE|FILE" })
    .describe("the run's network: 4us,10Gb/s or ping-pong output"),
  nodeLatency: seconds().optional().describe("latency inside a node"),
  nodeBandwidth: bandwidth().optional().describe("bandwidth inside a node"),
  overhead: seconds().optional().describe("CPU time for a message, at each end"),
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
    .describe("all-to-all slowdown, or measurements to fit it to"),
};

export type NetworkOptions = z.output<z.ZodObject<typeof networkOptions>>;

import { bytes, seconds } from "@rankscope/core/schema";
import * as z from "zod";
import { LEVELS, type Level } from "./raw/format.js";

const MIN_BUFFER = 1 << 18;
const MAX_BUFFER = 1 << 30;

/** How a run is recorded. Each property is a flag of `rankscope record`. */
export const recordOptions = z.object({
  level: z
    .enum(LEVELS, `expected one of ${LEVELS.join(", ")}.`)
    .optional()
    .describe("record less than callers and samples"),
  sample: z.boolean().default(false).describe("add samples of the running function to a --level"),
  counters: z.boolean().default(false).describe("count cycles, instructions and misses"),
  events: z.string().meta({ placeholder: "NAME,…" }).optional().describe("count these perf events instead"),
  startAfter: seconds().optional().describe("start the trace this long after MPI_Init"),
  duration: seconds()
    .refine((value) => value > 0, "expected more than 0.")
    .optional()
    .describe("trace for this long"),
  maxSize: bytes()
    .refine((value) => value > 0, "expected more than 0.")
    .default(4 * 2 ** 30)
    .describe("past this size, trace only windows of the run (default: 4GiB)"),
  bufferSize: bytes()
    .refine((value) => value >= MIN_BUFFER && value <= MAX_BUFFER, "expected a size from 256KiB to 1GiB.")
    .default(2 ** 21)
    .describe("buffer of each thread (default: 2MiB)"),
  mpicc: z.string().meta({ placeholder: "COMPILER" }).optional().describe("the C compiler of the program's MPI"),
});

export type RecordOptions = z.infer<typeof recordOptions>;

/** With the default level filled in. */
export type Settled = RecordOptions & { readonly level: Level };

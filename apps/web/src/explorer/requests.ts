import * as z from "zod";

const index = z
  .int()
  .min(0)
  .max(2 ** 30);
const time = z.number().min(-1e9).max(1e9);
const text = z.string().max(1000);

/** A run, or its replay on the ideal network or with options of `predict`. */
const lane = z.object({
  run: index,
  replay: z
    .union([z.literal("ideal"), z.partialRecord(z.enum(["latency", "bandwidth", "balance", "nonBlocking"]), text)])
    .optional(),
});
export type LaneId = z.infer<typeof lane>;

const ranks = { rank: index, ranks: z.int().min(1).max(1e6) };
const row = { ...ranks, thread: index, depth: index };
const range = { lane, from: time, to: time };
const isOrdered = ({ from, to }: { from: number; to: number }): boolean => to > from;

/** Everything that a viewer can ask. Nothing in it names a file, and every size is bounded. */
export const REQUESTS = {
  overview: z.object({}),
  progress: z.object({}),
  section: z.object({ analysis: z.string(), run: index.optional() }),
  lane: z.object({ lane }),
  threads: z.object({ lane, rank: index }),
  window: z
    .object({
      ...range,
      ...ranks,
      columns: z.int().min(1).max(8192),
      rows: z.array(z.object(row)).max(2048),
      grouped: z.boolean(),
      search: text.optional(),
      links: z.boolean(),
      criticalPath: z.boolean(),
    })
    .refine(isOrdered),
  details: z.object({ ...range, ...ranks, grouped: z.boolean() }).refine(isOrdered),
  profile: z.object({ run: index, grouped: z.boolean() }),
  probe: z.object({ ...range, ...row }).refine(isOrdered),
  chain: z
    .object({
      ...range,
      ...ranks,
      thread: index.optional(),
      kind: z.object({ pattern: index, callPath: index }).optional(),
    })
    .refine(isOrdered),
  next: z.object({ lane, ...ranks, search: text, after: time }),
  align: z.object({ lane, other: lane, rank: index, time }),
};

export type Method = keyof typeof REQUESTS;
export type Request<Name extends Method> = z.infer<(typeof REQUESTS)[Name]>;

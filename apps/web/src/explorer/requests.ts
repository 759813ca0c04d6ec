import * as z from "zod";

const index = z
  .int()
  .min(0)
  .max(2 ** 30);
const time = z.number().min(-1e9).max(1e9);
const text = z.string().max(1000);

/** A run, or its replay on the ideal network, with the fix of a finding (counted from 1), or with options of `predict`. */
const lane = z.object({
  run: index,
  replay: z
    .union([
      z.literal("ideal"),
      z.object({ finding: index }),
      z.partialRecord(z.enum(["latency", "bandwidth", "balance", "nonBlocking"]), text),
    ])
    .optional(),
});
export type LaneId = z.infer<typeof lane>;

const ranks = { rank: index, ranks: z.int().min(1).max(1e6) };
const row = { ...ranks, thread: index, depth: index };
const range = { lane, from: time, to: time };
const isOrdered = ({ from, to }: { from: number; to: number }): boolean => to > from;

/** Everything that a viewer can ask an Explorer. Nothing in it is a path, and every size is bounded. */
export const REQUESTS = {
  overview: z.object({}),
  section: z.object({ analysis: z.string(), runs: z.array(index).min(1).max(10_000) }),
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
      isDraft: z.boolean(),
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
  call: z.object({ lane, rank: index, thread: index, depth: index, time }),
  next: z.object({
    lane,
    ...ranks,
    search: text,
    start: z.union([time, z.object({ location: index, ordinal: index })]),
    isBackward: z.boolean().optional(),
  }),
  step: z.object({ lane, rank: index, step: index }),
  source: z.object({ run: index, source: text, region: z.string().optional() }),
  align: z.object({ lane, other: lane, rank: index, time }),
};

/** The Dispatcher answers the last two itself. */
type Requests = { [Name in keyof typeof REQUESTS]: z.infer<(typeof REQUESTS)[Name]> } & {
  progress: { isAnalysis: boolean };
  cancel: object;
};

export type Method = keyof Requests;
export type Request<Name extends Method> = Requests[Name];

import {
  type Finding,
  formatCount,
  formatPercent,
  formatSeconds,
  minShareOf,
  type Outcome,
  type Outputs,
  plural,
  ROOT,
  type Run,
  shortName,
  sourceOf,
  sum,
  table,
} from "@rankscope/core";
import { timeBreakdown } from "../breakdown.js";
import { callPathTotals } from "../profile/call-paths.js";
import { regionTotals } from "../profile/flat.js";
import { largestFirst } from "../profile/totals.js";
import { wallSeconds } from "../run-time.js";
import { type FilterFormat, filterAdvice, filterFile } from "./filter.js";

export interface ShortFunctionOptions {
  readonly shorterThan: number;
  readonly minCalls: number;
  readonly callCost: number;
  readonly filter?: string;
  readonly filterFormat?: FilterFormat;
}

/** Regions on the way to MPI, OpenMP or a device. They say where that time belongs, so they are never filtered. */
function regionsOnTheWay({ callTree, definitions: { regions } }: Run): Set<number> {
  const leads = new Uint8Array(callTree.length);
  const kept = new Set<number>();
  for (let node = callTree.length - 1; node > ROOT; node--) {
    const { paradigm } = regions[callTree.region[node]];
    if (leads[node]) kept.add(callTree.region[node]);
    if (leads[node] || (paradigm !== "user" && paradigm !== "measurement")) leads[callTree.parent[node]] = 1;
  }
  return kept;
}

/** The functions of one run whose measurement costs about as much as they do. */
export async function shortFunctionsOf(run: Run, options: ShortFunctionOptions, outputs: Outputs): Promise<Outcome> {
  const [totals, { inclusive: byCallPath }, { ranks }] = await Promise.all([
    regionTotals(run),
    callPathTotals(run),
    timeBreakdown(run),
    wallSeconds(run),
  ]);
  const { regions } = run.definitions;
  const { calls, inclusive, exclusive } = totals;
  const runSeconds = byCallPath[ROOT];
  const onTheWay = regionsOnTheWay(run);
  const short = largestFirst(totals, calls).filter(
    (id) =>
      regions[id].paradigm === "user" &&
      !onTheWay.has(id) &&
      calls[id] >= options.minCalls * ranks.length &&
      inclusive[id] < options.shorterThan * calls[id],
  );
  // About half of a call's cost falls between its two readings of the clock, so it cannot be much above what they show.
  const costOf = (id: number): number => Math.min(calls[id] * options.callCost, 2 * exclusive[id]);
  const seconds = Math.min(runSeconds, sum(short.map(costOf)));
  const format = options.filterFormat ?? (/tau/i.test(run.format) ? "tau" : "scorep");
  const { filter } = options;
  if (filter !== undefined)
    await outputs.file(filter, (sink) =>
      sink(
        filterFile(
          format,
          short.map((id) => regions[id]),
        ),
      ),
    );

  const shortCalls = sum(short.map((id) => calls[id]));
  const advice =
    filter === undefined
      ? "Write a filter file with --filter FILE, and measure again with it."
      : filterAdvice(format, filter);
  const findings: Finding[] =
    short.length > 0 && seconds >= minShareOf(run) * runSeconds
      ? [
          {
            id: "measurement-overhead",
            title: `Measuring ${plural(short.length, "short function")} costs about ${formatPercent(seconds / runSeconds)} of the run, and inflates their callers. The most frequent is ${shortName(regions[short[0]].name)}, with ${formatCount(calls[short[0]])} calls.`,
            advice,
            seconds,
            callPath: [regions[short[0]].name],
            source: sourceOf(regions[short[0]]),
          },
        ]
      : [];
  const criteria = `shorter than ${formatSeconds(options.shorterThan)} and called at least ${formatCount(options.minCalls)} times a rank`;
  const found =
    short.length === 0
      ? `No function is ${criteria}.`
      : `${plural(short.length, "function")} ${short.length === 1 ? "is" : "are"} ${criteria}, with ${formatPercent(shortCalls / sum(calls))} of all calls.`;
  return {
    verdict:
      filter === undefined
        ? found
        : `${found} The filter is in ${filter}.${findings.length > 0 || short.length === 0 ? "" : ` ${advice}`}`,
    findings,
    tables: [
      table(
        "regions",
        "Short and frequent functions",
        {
          region: "text",
          calls: "count",
          secondsPerCall: { unit: "seconds", label: "Per call" },
          inclusiveSeconds: "seconds",
          overheadSeconds: "seconds",
          source: { unit: "text", detail: true },
        },
        short.map((id) => ({
          region: regions[id].name,
          calls: calls[id],
          secondsPerCall: inclusive[id] / calls[id],
          inclusiveSeconds: inclusive[id],
          overheadSeconds: costOf(id),
          source: sourceOf(regions[id]),
        })),
        {
          detail: short.length === 0,
          note: `The overhead is an estimate, at up to ${formatSeconds(options.callCost)} a call (--call-cost).`,
        },
      ),
    ],
  };
}

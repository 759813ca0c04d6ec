import {
  type Finding,
  formatCount,
  formatPercent,
  formatSeconds,
  type Outcome,
  type Outputs,
  plural,
  ROOT,
  type Run,
  table,
} from "@rankscope/core";
import { isSampled, minShareOf, shortName, sourceOf, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { callPathTotals } from "../profile/call-paths.js";
import { regionTotals } from "../profile/flat.js";
import { largestFirst, type Totals } from "../profile/totals.js";
import { wallSeconds } from "../run-time.js";
import { callCostOf, USUAL_CALL_COST } from "./call-cost.js";
import { type FilterFormat, filterAdvice, filterFile } from "./filter.js";

export interface ShortFunctionOptions {
  readonly shorterThan: number;
  readonly minCalls: number;
  readonly callCost?: number;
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

interface ShortFunctions {
  /** Regions, the most frequent first. */
  readonly short: readonly number[];
  readonly totals: Totals;
  readonly callCost: number;
  costOf(region: number): number;
  /** What measuring them costs, as a share of the run. */
  readonly fraction: number;
  /** Undefined if that is too little. */
  readonly finding?: Omit<Finding, "advice">;
}

/** The functions of one run whose measurement costs about as much as they do. */
async function findShortFunctions(run: Run, options: ShortFunctionOptions, least: number): Promise<ShortFunctions> {
  const [totals, byCallPath, { ranks }] = await Promise.all([
    regionTotals(run),
    callPathTotals(run),
    timeBreakdown(run),
  ]);
  const { regions } = run.definitions;
  const { calls, inclusive, exclusive } = totals;
  const runSeconds = byCallPath.inclusive[ROOT];
  const onTheWay = regionsOnTheWay(run);
  // A sampled function's "calls" are runs of samples, which cost the same whatever the program calls.
  const short = largestFirst(totals, calls).filter(
    (id) =>
      !isSampled(run) &&
      regions[id].paradigm === "user" &&
      !onTheWay.has(id) &&
      calls[id] >= options.minCalls * ranks.length &&
      inclusive[id] < options.shorterThan * calls[id],
  );
  const callCost = options.callCost ?? callCostOf(run, byCallPath, new Set(short), options.minCalls * ranks.length);
  // About half of a call's cost falls between its two readings of the clock, so it cannot be much above what they show.
  const costOf = (id: number): number => Math.min(calls[id] * callCost, 2 * exclusive[id]);
  const seconds = Math.min(runSeconds, sum(short.map(costOf)));
  const fraction = seconds / runSeconds || 0;
  if (short.length === 0 || fraction < least) return { short, totals, callCost, costOf, fraction };
  const [first] = short;
  const finding = {
    id: "measurement-overhead",
    title: `Measuring ${plural(short.length, "short function")} costs ${callCost > USUAL_CALL_COST ? "up to" : "about"} ${formatPercent(fraction)} of the run, and inflates their callers. The most frequent is ${shortName(regions[first].name)}, with ${formatCount(calls[first])} calls.`,
    evidence: [
      `It takes ${formatSeconds(inclusive[first] / calls[first])} a call, and measuring a call is taken to cost ${formatSeconds(costOf(first) / calls[first])}. A run without measurement would tell exactly.`,
    ],
    seconds,
    callPath: [regions[first].name],
    source: sourceOf(regions[first]),
  };
  return { short, totals, callCost, costOf, fraction, finding };
}

/** For `summary`: the share of the run that measuring short functions costs, and its finding. */
export async function measurementCost(run: Run): Promise<{ fraction: number; finding?: Finding }> {
  const { fraction, finding } = await findShortFunctions(
    run,
    { shorterThan: 10e-6, minCalls: 1000 },
    2.5 * minShareOf(run),
  );
  const advice = 'Write a filter file with "rankscope overhead RUN --filter FILE", and measure again with it.';
  return { fraction, finding: finding && { ...finding, advice } };
}

export async function shortFunctionsOf(run: Run, options: ShortFunctionOptions, outputs: Outputs): Promise<Outcome> {
  await wallSeconds(run);
  const { short, totals, callCost, costOf, finding } = await findShortFunctions(run, options, minShareOf(run));
  const { regions } = run.definitions;
  const { calls, inclusive } = totals;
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
  const findings: Finding[] = finding ? [{ ...finding, advice }] : [];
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
          note: `The overhead is an estimate, at up to ${formatSeconds(callCost)} a call (--call-cost).`,
        },
      ),
    ],
  };
}

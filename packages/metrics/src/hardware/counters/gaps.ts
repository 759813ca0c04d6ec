// What the counters cannot tell, and what to do about it.

import { formatPercent, type ProfileTable, plural, type Table, table, type Warning } from "@rankscope/core";
import { COUNTER_COVERAGE, formatList, sum } from "@rankscope/core/internal";
import type { Work } from "./bounds.js";
import { type Derived, isMisplaced, METRIC_LIST, METRICS, type MetricName } from "./derived.js";
import { eventsToRecord } from "./events.js";
import type { Hardware } from "./hardware.js";
import type { Tally } from "./tally.js";
import type { Family } from "./vocabulary.js";

/** The metrics whose absence text points out. */
const MAIN_METRICS: readonly MetricName[] = [
  "ipc",
  "flopsPerSecond",
  "flopsPerInstruction",
  "l1Fraction",
  "memoryBytesPerSecond",
];
const NAMED_EVENTS = 4;
const NOTABLE_CYCLES = 0.02;
const NAMING: Partial<Record<Family, string>> = {
  perf: 'These are the names on Intel processors; "perf list" shows those of yours.',
  likwid: "These are the names on Intel processors; the groups FLOPS_DP and MEM choose them for yours.",
};

/** The metrics that are unknown for the whole run, each with the counters and the machine's fields that it lacks. */
export function missingTable({ events, machine }: Hardware, whole: Derived, hasTime: boolean): Table {
  const rows = METRIC_LIST.flatMap(([metric, { needs, needsTime, needsOfMachine = [] }]) => {
    const lacking = needs.filter((quantity) => !events.sources.has(quantity));
    const named = lacking.map((quantity) => eventsToRecord(quantity, events.family));
    // The tool or the machine has no such event, as most have no prefetch buffer to count.
    if (!Number.isNaN(whole[metric]) || named.some((names) => names.length === 0)) return [];
    const record = [
      ...new Set(named.flat()),
      ...(needsTime && !hasTime ? [events.family === "perf" ? "duration_time" : "TIME"] : []),
    ];
    const describe = needsOfMachine.filter((field) => machine[field] === undefined);
    return record.length + describe.length > 0 ? [{ metric, record, describe }] : [];
  });
  const title = "Counters to record for more";
  const metricOf = new Map<string, string>();
  for (const name of MAIN_METRICS) {
    for (const event of rows.find(({ metric }) => metric === name)?.record ?? []) {
      if (!metricOf.has(event)) metricOf.set(event, METRICS[name].label);
    }
  }
  const shown = [...metricOf].map(([event, metric]) => ({ event, metric }));
  const needsMachine = rows.some(({ record, describe }) => record.length === 0 && describe.length > 0);
  const notes = [shown.length > 0 && NAMING[events.family], needsMachine && "--machine FILE adds shares of the peak."];
  return table("missing", title, { metric: "text", record: "text", describe: "text" }, rows, {
    detail: shown.length === 0,
    display: table("missing", title, { event: "text", metric: { unit: "text", label: "For" } }, shown, {
      note: notes.filter(Boolean).join(" ") || undefined,
      topRows: shown.length,
    }),
  });
}

function listed(names: readonly string[]): string {
  const more = names.length - NAMED_EVENTS;
  return formatList(more > 1 ? [...names.slice(0, NAMED_EVENTS), `${more} more`] : names);
}

/** A warning if regions with more cycles than time have a notable share of all cycles. */
export function misplacedCounts(work: readonly Work[], whole: Tally): Warning[] {
  const misplaced = work.filter(({ tally }) => isMisplaced(tally));
  const share = sum(misplaced.map(({ tally }) => tally.quantity("cycles"))) / whole.quantity("cycles");
  if (!(share >= NOTABLE_CYCLES)) return [];
  const message =
    `${listed(misplaced.map(({ name }) => name))}: ${formatPercent(share)} of all cycles are counted here, more than fit into ` +
    "the time. The counters were not read at every call, so some counts belong to other regions or to MPI.";
  return [{ code: "misplaced-counts", message, blind: true }];
}

/** Each event with what it is used for and how well it was counted, and warnings about those not to be trusted. */
export async function eventReport(
  hardware: Hardware,
  regions: ProfileTable,
): Promise<{ table: Table; warnings: Warning[] }> {
  const { run, events, ranks, readers } = hardware;
  const coverage = run.has(COUNTER_COVERAGE) ? await run.get(COUNTER_COVERAGE) : new Map<string, number>();
  const recorded = events.counters.map((counter) => {
    const { name } = run.definitions.counters[counter];
    const uses = [...events.sources].filter(([, { terms }]) => terms.some((term) => term.counter === counter));
    const countedFraction = coverage.get(name) ?? null;
    return {
      event: name,
      quantities: uses.map(([quantity]) => quantity),
      perNode: events.perNode[counter],
      countedFraction,
      status: countedFraction !== null && countedFraction < 1 ? "multiplexed" : "counted",
      isNegative: regions.counters[counter].exclusive.some((value) => value < 0),
    };
  });
  const uncounted = [...coverage.keys()].filter((name) => coverage.get(name) === 0);
  const multiplexed = recorded.filter(({ status }) => status === "multiplexed");
  const negative = recorded.filter(({ isNegative }) => isNegative).map(({ event }) => event);
  const shared = recorded.filter(({ perNode }) => perNode).map(({ event }) => event);

  const warnings: Warning[] = [];
  const warn = (code: string, names: readonly string[], message: string): void => {
    if (names.length > 0) warnings.push({ code, message: `${listed(names)}: ${message}` });
  };
  warn(
    "multiplexed-counters",
    multiplexed.map(({ event, countedFraction }) => `${event} (${formatPercent(countedFraction as number)})`),
    "counted for only that share of the time and scaled up, so metrics built on them are estimates. Record fewer events at once.",
  );
  warn("uncounted-events", uncounted, "not counted. The processor lacks the event, or access to it was not allowed.");
  warn(
    "negative-counts",
    negative,
    "negative in some regions, whose callees counted more than they did. A negative sum is shown as unknown.",
  );
  const sampled = readers.isSampled.filter(Boolean).length;
  warn(
    "sampled-counters",
    sampled > 0 ? [plural(sampled, "counter")] : [],
    "sampled beside the program, so known only for the whole run.",
  );
  if (ranks.some(({ node }) => node < 0)) {
    warn("shared-counters", shared, "to be counted once a node, but the run names no nodes. Give --ranks-per-node.");
  }
  const columns = {
    event: "text",
    status: "text",
    countedFraction: { unit: "fraction", label: "Counted" },
    perNode: "text",
    quantities: "text",
  } as const;
  const rows = [...recorded, ...uncounted.map((event) => ({ event, status: "not counted", countedFraction: 0 }))];
  return { table: table("events", "Events", columns, rows, { detail: true }), warnings };
}

import type { Counter, Run } from "@rankscope/core";
import { COUNTER_RULES, type CounterQuantity, type CounterRule } from "@rankscope/core/internal";
import { isHardwareCounter } from "../options.js";
import { ALIASES, type Family, PER_NODE_EVENTS, VOCABULARY } from "./vocabulary.js";

/** A quantity as the weighted sum of some of a run's counters. */
export interface Source {
  readonly terms: readonly { readonly counter: number; readonly weight: number }[];
  readonly perNode: boolean;
}

/** What a run's counters mean. */
export interface Events {
  /** Indices into the run's counters, without a tool's bookkeeping. */
  readonly counters: readonly number[];
  /** By counter. */
  readonly perNode: readonly boolean[];
  readonly sources: ReadonlyMap<CounterQuantity, Source>;
  /** Whose names to use in advice. */
  readonly family: Family;
}

/** Where a tool has already turned counts into bytes or time, its unit takes the place of a rule's weight. */
const UNITS: Partial<Record<CounterQuantity, Record<string, number>>> = {
  memoryBytes: { bytes: 1, mb: 1e6, mib: 2 ** 20, gb: 1e9 },
  cpuSeconds: { msec: 1e-3, ms: 1e-3, ns: 1e-9 },
};

/**
 * An event's name without what tools put around it, and the part of the hardware that it was counted on:
 * "PAPI_NATIVE_perf::cycles:u" and "cpu_core/cycles/" are both CYCLES. An event of the kernel alone keeps its mark.
 */
export function canonicalName(recorded: string): { name: string; part: string } {
  const bare = recorded.replace(/^PAPI_NATIVE_/i, "").replace(/ [([].*/s, "");
  const [, pmu = "", event = bare, afterSlash = ""] = /^(\w+)(?::::?|\/)([^/]+)(?:\/(\w*))?$/.exec(bare) ?? [];
  const modified = afterSlash ? `${event}:${afterSlash}` : event;
  const name = modified
    .replace(/:(?:cpu=\d+|(?:[khpHG]*u[ukhpHG]*|[pHG]+)(?:=1)?)(?=:|$)/g, "")
    .toUpperCase()
    .replace(/^PEVT_/, "")
    .replace(/[^A-Z0-9]+/g, "_");
  // perf scales the counts of a hybrid processor's small cores to the whole run too, so they must not be added.
  if (pmu === "cpu_atom") return { name: `ATOM_${name}`, part: "" };
  return { name: ALIASES[name] ?? name, part: /unc/i.test(pmu) ? `${pmu} ${/cpu=\d+/.exec(event)}` : "" };
}

/** By canonical name, one counter for each part of the hardware. "cycles" is preferred to "cycles:u". */
function indexByName(counters: readonly Counter[], usable: readonly number[]): Map<string, Map<string, number>> {
  const byName = new Map<string, Map<string, number>>();
  for (const counter of usable.toSorted((a, b) => counters[b].name.length - counters[a].name.length)) {
    const { name, part } = canonicalName(counters[counter].name);
    byName.set(name, (byName.get(name) ?? new Map()).set(part, counter));
  }
  return byName;
}

function familyOf({ format, definitions, metadata }: Run): Family {
  const hasPerfNames = definitions.counters.some(({ name }) => /^(task-clock|(cpu-)?cycles|instructions)$/.test(name));
  if (format === "perf-stat" || hasPerfNames) return "perf";
  if (format === "likwid") return "likwid";
  // No other machine has events of that name.
  const isBlueGene = definitions.counters.some(({ name }) => name.includes("PEVT_"));
  return isBlueGene || metadata.machine?.includes("Blue Gene/Q") ? "blueGene" : "papi";
}

/** `run.get` would ask only the last plugin that provides the key. */
async function rulesOfPlugins(run: Run): Promise<CounterRule[]> {
  const providers = run.plugins.toReversed().flatMap(({ providers = [] }) => providers);
  const asked = providers
    .filter(({ key }) => key.name === COUNTER_RULES.name)
    .map((provider) => provider.compute(run, run.collect.bind(run)));
  return (await Promise.all(asked)).flat() as CounterRule[];
}

export async function eventsOf(run: Run): Promise<Events> {
  const { counters } = run.definitions;
  const usable = [...counters.keys()].filter((counter) => isHardwareCounter(counters[counter]));
  const byName = indexByName(counters, usable);
  const find = (event: string): number[] => [...(byName.get(canonicalName(event).name)?.values() ?? [])];
  const perNode = counters.map(({ name }) => PER_NODE_EVENTS.test(name));
  const sources = new Map<CounterQuantity, Source>();
  for (const rule of [...(await rulesOfPlugins(run)), ...Object.values(VOCABULARY).flat()]) {
    const { quantity, events, optional } = rule;
    if (rule.perNode)
      for (const counter of Object.keys({ ...optional, ...events }).flatMap(find)) perNode[counter] = true;
    if (sources.has(quantity) || Object.keys(events).some((event) => find(event).length === 0)) continue;
    const terms = Object.entries({ ...optional, ...events }).flatMap(([event, weight]) =>
      find(event).map((counter) => ({
        counter,
        weight: Number(UNITS[quantity]?.[counters[counter].unit?.toLowerCase() ?? ""]) || weight,
      })),
    );
    sources.set(quantity, { terms, perNode: rule.perNode ?? false });
  }
  return { counters: usable, perNode, sources, family: familyOf(run) };
}

/** The events that would give a quantity, in the names of the tool that recorded the run. */
export function eventsToRecord(quantity: CounterQuantity, family: Family): string[] {
  const rules = [...VOCABULARY[family], ...(family === "blueGene" ? VOCABULARY.papi : [])];
  return Object.keys(rules.find((rule) => rule.quantity === quantity)?.events ?? {});
}

import type { ColumnFormat } from "@rankscope/core";
import type { CounterQuantity } from "@rankscope/core/internal";
import type { Machine } from "@rankscope/core/schema";
import type { Hardware } from "./hardware.js";
import type { Tally } from "./tally.js";

type Count = (quantity: CounterQuantity) => number;

interface Metric extends ColumnFormat {
  readonly label: string;
  readonly needs: readonly CounterQuantity[];
  /** Whether it is a rate. */
  readonly needsTime?: boolean;
  readonly needsOfMachine?: readonly (keyof Machine)[];
  /** NaN stands for unknown, in and out. */
  value(count: Count, tally: Tally, hardware: Hardware): number;
}

const UNKNOWN = Number.NaN;
const DEFAULT_LINE_BYTES = 64;

/** Counters that overlap only roughly can give a share below 0 or above 1, which is no answer. */
const share = (part: number, whole: number): number => (part >= 0 && part <= whole ? part / whole : UNKNOWN);

function shareOf(label: string, part: CounterQuantity, whole: CounterQuantity): Metric {
  return { label, unit: "fraction", needs: [part, whole], value: (count) => share(count(part), count(whole)) };
}

function servedBy(label: string, reach: CounterQuantity, miss: CounterQuantity): Metric {
  const value = (count: Count): number => share(count(reach) - count(miss), count("loads"));
  return { label, unit: "fraction", needs: ["loads", reach, miss], value };
}

function perKiloInstruction(label: string, misses: CounterQuantity): Metric {
  const value = (count: Count): number => (1000 * count(misses)) / count("instructions");
  return { label, unit: "number", needs: [misses, "instructions"], value };
}

/** Without a count of cycles, a core is taken to run at the machine's clock. */
function coreIpc(count: Count, tally: Tally, { machine }: Hardware): number {
  const cycles = (count("cycles") * tally.cores) / tally.threads;
  return count("instructions") / (cycles || tally.cores * tally.wallSeconds * (machine.clock ?? UNKNOWN));
}

export function peakFlopRate(cores: number, { clock = UNKNOWN, flopsPerCycle = UNKNOWN }: Machine): number {
  return cores * clock * flopsPerCycle;
}

/** The nodes whose memory the counted bytes came from. */
export function memoryNodes(tally: Tally, quantity: CounterQuantity, { events }: Hardware): number {
  return events.sources.get(quantity)?.perNode ? tally.nodeShares : tally.nodes;
}

export const METRICS = {
  ipc: {
    label: "IPC",
    unit: "number",
    needs: ["instructions", "cycles"],
    // No processor runs without completing instructions; a virtual machine reports so when it cannot count.
    value: (count) => (count("instructions") || UNKNOWN) / count("cycles"),
  },
  coreIpc: {
    label: "IPC of a core",
    unit: "number",
    needs: ["instructions"],
    needsOfMachine: ["cores", "clock"],
    value: coreIpc,
  },
  peakIssueFraction: {
    label: "Of peak issue",
    unit: "fraction",
    needs: ["instructions"],
    needsOfMachine: ["cores", "clock", "instructionsPerCycle"],
    value: (count, tally, hardware) =>
      coreIpc(count, tally, hardware) / (hardware.machine.instructionsPerCycle ?? UNKNOWN),
  },
  cyclesPerSecond: {
    label: "Clock rate",
    unit: "number",
    needs: ["cycles"],
    needsTime: true,
    value: (count, tally) =>
      (count("cycles") || UNKNOWN) / (count("cpuSeconds") || (tally.threads > 0 ? tally.seconds : UNKNOWN)),
  },
  stallFraction: shareOf("Stalled cycles", "stallCycles", "cycles"),
  floatFraction: shareOf("Float instructions", "floatInstructions", "instructions"),
  integerFraction: shareOf("Integer instructions", "integerInstructions", "instructions"),
  loadFraction: shareOf("Load instructions", "loadInstructions", "instructions"),
  storeFraction: shareOf("Store instructions", "storeInstructions", "instructions"),
  branchFraction: shareOf("Branch instructions", "branchInstructions", "instructions"),
  branchMissFraction: shareOf("Branches mispredicted", "branchMisses", "branchInstructions"),
  flopsPerInstruction: {
    label: "FLOP per float instruction",
    unit: "number",
    needs: ["flops", "floatInstructions"],
    value: (count) => count("flops") / count("floatInstructions"),
  },
  flopsPerSecond: {
    label: "FLOP rate",
    unit: "number",
    needs: ["flops"],
    needsTime: true,
    value: (count, tally) => count("flops") / tally.wallSeconds,
  },
  peakFlopsFraction: {
    label: "Of peak FLOP rate",
    unit: "fraction",
    needs: ["flops"],
    needsTime: true,
    needsOfMachine: ["cores", "clock", "flopsPerCycle"],
    value: (count, tally, { machine }) => count("flops") / tally.wallSeconds / peakFlopRate(tally.cores, machine),
  },
  l1Fraction: servedBy("Loads from L1", "loads", "l1LoadMisses"),
  prefetchBufferFraction: servedBy("Loads from prefetch buffer", "l1LoadMisses", "prefetchBufferMisses"),
  l2Fraction: {
    ...servedBy("Loads from L2", "l1LoadMisses", "l2LoadMisses"),
    value: (count, _, { events }) => {
      const reach = count(
        events.family === "blueGene" || events.sources.has("prefetchBufferMisses")
          ? "prefetchBufferMisses"
          : "l1LoadMisses",
      );
      return share(reach - count("l2LoadMisses"), count("loads"));
    },
  },
  l3Fraction: servedBy("Loads from L3", "l2LoadMisses", "memoryLoads"),
  memoryFraction: shareOf("Loads from memory", "memoryLoads", "loads"),
  l1Mpki: perKiloInstruction("L1 misses per 1,000 instructions", "l1Misses"),
  l2Mpki: perKiloInstruction("L2 misses per 1,000 instructions", "l2Misses"),
  lastLevelMpki: perKiloInstruction("Last-level misses per 1,000 instructions", "lastLevelMisses"),
  memoryBytesPerSecond: {
    label: "Memory bandwidth",
    unit: "bytesPerSecond",
    needs: ["memoryBytes"],
    needsTime: true,
    value: (count, tally) => count("memoryBytes") / tally.wallSeconds,
  },
  peakBandwidthFraction: {
    label: "Of peak bandwidth",
    unit: "fraction",
    needs: ["memoryBytes"],
    needsTime: true,
    needsOfMachine: ["memoryBandwidth"],
    value: (count, tally, hardware) =>
      count("memoryBytes") /
      (tally.wallSeconds * memoryNodes(tally, "memoryBytes", hardware) * (hardware.machine.memoryBandwidth ?? UNKNOWN)),
  },
  missBytesPerSecond: {
    label: "Bandwidth of last-level misses",
    unit: "bytesPerSecond",
    needs: ["lastLevelMisses"],
    needsTime: true,
    value: (count, tally, { machine }) =>
      (count("lastLevelMisses") * (machine.caches?.at(-1)?.line ?? DEFAULT_LINE_BYTES)) / tally.wallSeconds,
  },
  flopsPerByte: {
    label: "FLOP per byte",
    unit: "number",
    needs: ["flops", "memoryBytes"],
    value: (count) => count("flops") / count("memoryBytes"),
  },
} as const satisfies Record<string, Metric>;

export type MetricName = keyof typeof METRICS;
/** NaN where unknown. */
export type Derived = Record<MetricName, number>;

export const METRIC_LIST = Object.entries(METRICS) as [MetricName, Metric][];

/** No processor is faster. */
const MAX_CLOCK = 10e9;

/** Whether there are more cycles than fit into the time, as when counters were not read where regions start and end. */
export function isMisplaced(tally: Tally): boolean {
  return METRICS.cyclesPerSecond.value((quantity) => tally.quantity(quantity), tally) > MAX_CLOCK;
}

/** Always a ratio of sums, never a mean of ratios. */
export function derive(tally: Tally, hardware: Hardware): Derived {
  const count: Count = isMisplaced(tally) ? () => UNKNOWN : (quantity) => tally.quantity(quantity);
  const derived = {} as Derived;
  for (const [name, metric] of METRIC_LIST) {
    const value = metric.value(count, tally, hardware);
    derived[name] = value >= 0 && Number.isFinite(value) ? value : UNKNOWN;
  }
  return derived;
}

import { type Finding, formatPercent, formatSeconds } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { type Derived, memoryNodes } from "./derived.js";
import { eventsToRecord } from "./events.js";
import type { Hardware } from "./hardware.js";
import type { Tally } from "./tally.js";
import { formatMetric } from "./units.js";

/** A region's useful work. */
export interface Work {
  readonly name: string;
  readonly tally: Tally;
  readonly derived: Derived;
  readonly place: Pick<Finding, "callPath" | "source">;
}

/** Memory sustains about two thirds of its peak at best. */
const BANDWIDTH_BOUND = 0.6;
const BANDWIDTH_TO_SPARE = 0.4;
/** Shares of the rate at which the core could issue this mix of instructions. */
const ISSUE_BOUND = 0.7;
const STALLED = 1 / 3;
/** What today's server cores sustain, for runs without a machine. */
const USUAL_IPC_LIMIT = 3;
const SLOWEST_CLOCK = 1e9;
/** With fewer cycles stalled than this, a low IPC is not the fault of memory. */
const FEW_STALLS = 0.15;

export interface Limits {
  readonly bound?: "bandwidth" | "latency" | "stalls" | "issue";
  readonly ipc: number;
  /** The IPC that the threads in use can reach, and that which the core can. */
  readonly reachable: number;
  readonly coreLimit: number;
  /** Of the peak; only a lower bound where it comes from cache misses. */
  readonly bandwidth: number;
}

export function limitsOf({ tally, derived }: Work, hardware: Hardware): Limits {
  const { machine } = hardware;
  const { instructionsPerCycle = USUAL_IPC_LIMIT, threadInstructionsPerCycle, integerInstructionsPerCycle } = machine;
  const integerLimit = (integerInstructionsPerCycle ?? Number.NaN) / (1 - derived.floatFraction);
  const coreLimit = Math.min(instructionsPerCycle, integerLimit || instructionsPerCycle);
  const threadLimit = ((threadInstructionsPerCycle ?? Number.NaN) * tally.threads) / tally.cores;
  const reachable = Math.min(coreLimit, threadLimit || coreLimit);
  const ipc = derived.coreIpc || derived.ipc;
  const peak = memoryNodes(tally, "lastLevelMisses", hardware) * (machine.memoryBandwidth ?? Number.NaN);
  const isMeasured = derived.peakBandwidthFraction >= 0;
  const bandwidth = isMeasured ? derived.peakBandwidthFraction : derived.missBytesPerSecond / peak;
  const limits = { ipc, reachable, coreLimit, bandwidth };
  if (bandwidth >= BANDWIDTH_BOUND) return { ...limits, bound: "bandwidth" };
  // A core that stalls this often is not short of issue slots, whatever its IPC.
  if (ipc >= ISSUE_BOUND * reachable)
    return derived.stallFraction > 1 - ISSUE_BOUND ? limits : { ...limits, bound: "issue" };
  if (!(ipc <= STALLED * reachable)) return limits;
  return { ...limits, bound: isMeasured && bandwidth < BANDWIDTH_TO_SPARE ? "latency" : "stalls" };
}

/** The time that the region would save if it issued as fast as one that does not stall. */
function stalledSeconds({ tally }: Work, { ipc, reachable }: Limits): number {
  // A thread counts no cycles while it sleeps or is in the kernel, so the IPC says nothing of that time.
  const running = Math.min(1, tally.quantity("cycles") / SLOWEST_CLOCK / tally.seconds) || 1;
  const stalled = 1 - ipc / (ISSUE_BOUND * reachable);
  // Memory may be saturated while the IPC is fair or unknown.
  return tally.seconds * running * Math.max(stalled || 0, 1 - ISSUE_BOUND);
}

function evidenceOf({ tally, derived }: Work): string[] {
  const facts = [
    ["memoryBytesPerSecond", "Memory delivers %."],
    ["flopsPerByte", "It does % FLOP per byte from memory."],
    ["stallFraction", "% of its cycles are stalled."],
    ["lastLevelMpki", "It misses the last cache % times in 1,000 instructions."],
  ] as const;
  return [
    `It takes ${formatSeconds(tally.wallSeconds)} a rank.`,
    ...facts.flatMap(([name, text]) => {
      const value = formatMetric(name, derived[name]);
      return value === null ? [] : [text.replace("%", value)];
    }),
  ];
}

export function boundFinding(work: Work, limits: Limits, { events, machine }: Hardware): Finding | undefined {
  const { name, tally, derived, place } = work;
  const { bound, ipc, reachable, bandwidth } = limits;
  const limit = machine.instructionsPerCycle
    ? `${reachable.toFixed(2)} within reach`
    : `about ${reachable} on today's cores`;
  const rate = `${ipc.toFixed(2)} instructions a cycle, against ${limit}`;
  const common = { ...place, seconds: stalledSeconds(work, limits), evidence: evidenceOf(work) };
  switch (bound) {
    case "bandwidth":
      return {
        ...common,
        id: "memory-bandwidth-bound",
        title: `${name} is bound by memory bandwidth: it draws ${derived.peakBandwidthFraction >= 0 ? "" : "at least "}${formatPercent(bandwidth)} of the peak.`,
        advice:
          "Move fewer bytes: fuse loops, block them for the cache, or store narrower types. More threads or wider SIMD will not help.",
      };
    case "latency":
      return {
        ...common,
        id: "latency-bound",
        title: `${name} is bound by latency: it completes ${rate}, and draws only ${formatPercent(bandwidth)} of the memory bandwidth.`,
        advice:
          "Look for indirect or strided access and for chains of dependent instructions. Order data as it is used, prefetch, or unroll.",
      };
    case "stalls": {
      const lacking = [
        events.sources.has("memoryBytes") ? "" : `record ${eventsToRecord("memoryBytes", events.family).join(" and ")}`,
        machine.memoryBandwidth ? "" : "give --machine",
      ].filter(Boolean);
      const next = lacking.length > 0 ? ` To tell bandwidth from latency, ${lacking.join(", and ")}.` : "";
      return {
        ...common,
        id: "low-ipc",
        title: `${name} has a low IPC: it completes ${rate}.`,
        advice:
          derived.stallFraction < FEW_STALLS
            ? "Few cycles wait for data, so look for mispredicted branches, system calls and code that is run for the first time."
            : `Memory is the usual cause, so look at how its loops walk their data.${next}`,
      };
    }
    case "issue":
      return {
        ...common,
        id: "issue-bound",
        seconds: tally.seconds,
        title: `${name} is bound by instruction issue: it completes ${rate}.`,
        advice:
          "Only fewer instructions make it faster: vectorize, inline, and hoist index arithmetic out of loops. Tuning for the cache will not.",
      };
    default:
      return undefined;
  }
}

/** Scalar code reaches 2 operations an instruction with fused multiply-add. */
const SCALAR_FLOPS = 2.05;
const MIN_FLOAT_FRACTION = 0.05;
const USUAL_SIMD_WIDTH = 4;

export function simdFinding({ name, tally, derived, place }: Work, { machine }: Hardware): Finding | undefined {
  const { flopsPerInstruction, floatFraction } = derived;
  const width = machine.simdWidth ?? USUAL_SIMD_WIDTH;
  const isScalar = width > 1 && flopsPerInstruction <= Math.min(SCALAR_FLOPS, 0.55 * width);
  // Below 1, the two counters do not count the same instructions.
  if (!isScalar || flopsPerInstruction < 0.5 || !(floatFraction >= MIN_FLOAT_FRACTION)) return undefined;
  const held = machine.simdWidth ? `, and a vector holds ${width} numbers` : "";
  return {
    ...place,
    id: "no-simd",
    title: `${name} uses little or no SIMD: a floating-point instruction does ${flopsPerInstruction.toFixed(2)} operations${held}.`,
    advice:
      "Compile for this processor, and read the compiler's vectorization report for its loops: aliasing, stride and calls are the usual obstacles.",
    seconds: tally.seconds * floatFraction * (1 - 1 / width),
    evidence: [`${formatPercent(floatFraction)} of its instructions are floating-point ones.`],
  };
}

/** Threads fill a core's idle issue slots, but cannot add slots or bandwidth. Undefined if the counters do not tell. */
function gainsFromThreads({ bound, ipc, coreLimit, bandwidth }: Limits): boolean | undefined {
  if (bound === "bandwidth" || ipc >= ISSUE_BOUND * coreLimit) return false;
  return ipc > 0 && bound !== "stalls" && !(bandwidth >= BANDWIDTH_TO_SPARE) ? true : undefined;
}

/** Whether more hardware threads would help most of the work, if the machine has some to spare. */
export function threadsFinding(
  judged: readonly [Work, Limits][],
  useful: Tally,
  { machine }: Hardware,
): Finding | undefined {
  const inUse = useful.threads / useful.cores;
  const { threadsPerCore = 1 } = machine;
  if (!(inUse <= threadsPerCore - 1)) return undefined;
  for (const helps of [true, false]) {
    const some = judged.filter(([, limits]) => gainsFromThreads(limits) === helps);
    const seconds = sum(some.map(([{ tally }]) => tally.seconds));
    if (!(seconds > useful.seconds / 2)) continue;
    const why = helps
      ? "leaves issue slots idle without saturating memory"
      : "already saturates memory or the core's issue slots";
    const used = `The run uses ${Number(inUse.toFixed(1))} of a core's ${threadsPerCore} threads.`;
    // A second thread can at best fill the idle slots, and at best halve the time.
    const idle = some.reduce(
      (sum, [{ tally }, { ipc, coreLimit }]) =>
        sum + tally.seconds * Math.min(0.5, 1 - ipc / (ISSUE_BOUND * coreLimit)),
      0,
    );
    return {
      id: helps ? "more-threads-likely" : "more-threads-unlikely",
      title: `More hardware threads a core are ${helps ? "likely" : "unlikely"} to help: ${formatPercent(seconds / useful.seconds)} of the useful time ${why}.`,
      advice: helps
        ? 'Run the same problem with twice the ranks or threads on each node, and compare with "rankscope counters RUN1 RUN2".'
        : "Keep the number of ranks and threads on a node as it is.",
      seconds: helps ? idle : 0,
      evidence: [used],
    };
  }
  return undefined;
}

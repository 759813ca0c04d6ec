import type { Setup } from "../simulation/setup.js";
import type { Program } from "./program.js";

export const SLOWDOWNS = [0.01, 0.02, 0.05] as const;

/** A latency is found when its slowdown is within this share of the one asked for. */
const PRECISION = 0.02;
const ROUNDS = 6;

interface Probe {
  readonly added: number;
  readonly slowdown: number;
}

/** Run time grows with latency in straight pieces, so the line through the probes around a slowdown comes close. */
function nextGuess(probes: readonly Probe[], slowdown: number): number {
  const above = probes.findIndex((probe) => probe.slowdown >= slowdown);
  const index = above < 0 ? probes.length - 1 : above;
  const [low, high] = [probes[index - 1], probes[index]];
  const slope = (high.slowdown - low.slowdown) / (high.added - low.added);
  const guess = low.added + (slowdown - low.slowdown) / slope;
  return above >= 0 ? guess : Math.min(slope > 0 ? guess : Number.POSITIVE_INFINITY, 100 * high.added);
}

/**
 * The latency that may be added before the run slows by each of SLOWDOWNS, or null where none does that.
 * `steps` is the most steps that one location takes, which bounds how many latencies add up on one rank.
 */
export async function latencyTolerance(program: Program, base: Setup, steps: number): Promise<(number | null)[]> {
  const withAdded = (added: number): Setup => ({
    ...base,
    network: { ...base.network, latency: base.network.latency + added },
  });
  const [seconds] = await program.seconds([base]);
  if (!(seconds > 0)) return SLOWDOWNS.map(() => null);
  const probes: Probe[] = [{ added: 0, slowdown: 0 }];
  let guesses = [(0.1 * seconds) / steps];
  for (let round = 0; round < ROUNDS && guesses.length > 0; round++) {
    const times = await program.seconds(guesses.map(withAdded));
    probes.push(...guesses.map((added, index) => ({ added, slowdown: times[index] / seconds - 1 })));
    probes.sort((a, b) => a.added - b.added);
    const open = SLOWDOWNS.filter((wanted) =>
      probes.every(({ slowdown }) => Math.abs(slowdown / wanted - 1) > PRECISION),
    );
    guesses = [...new Set(open.map((wanted) => nextGuess(probes, wanted)))].filter(
      (added) => added < 100 * seconds && probes.every((probe) => probe.added !== added),
    );
  }
  return SLOWDOWNS.map((wanted) =>
    probes.some(({ slowdown }) => slowdown >= wanted * (1 - PRECISION)) ? nextGuess(probes, wanted) : null,
  );
}

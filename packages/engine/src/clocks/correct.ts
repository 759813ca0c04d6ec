import type { Communication, Run } from "@rankscope/core";
import { formatCount, formatSeconds, plural } from "@rankscope/core";
import type { TimeMaps } from "@rankscope/core/internal";
import { formatList, type TimeMap } from "@rankscope/core/internal";
import { mapTime } from "../scan/retiming.js";
import { type Clocks, countViolations, Exchanges, type Violations } from "./exchanges.js";
import { fitClocks } from "./fit.js";
import { LinearClocks } from "./linear-clocks.js";
import { LogicalClock } from "./logical-clock.js";

/** Delays add up, so each round of the logical clock looks at more exchanges: within so many largest violations. */
const REACH = 8;
const MAX_ROUNDS = 6;
/** Delays that leave a larger share of the largest violation are chasing a circle of wrongly matched calls. */
const USEFUL_REST = 0.25;

/** A map for each rank. */
type Layer = readonly (TimeMap | undefined)[];

interface Correction {
  /** Applied one after the other. */
  readonly layers: readonly Layer[];
  /** What was done, to follow the count of violations. */
  readonly account: string;
}

const total = ({ messages, collectives }: Violations): number => messages + collectives;

function clocksOf(layers: readonly Layer[]): Clocks {
  return (rank, recorded) => {
    let time = recorded;
    for (const layer of layers) {
      const map = layer[rank];
      if (map) time = mapTime(map, time);
    }
    return time;
  };
}

function describeFit({ shifts, halfSpan }: LinearClocks, ticksPerSecond: number): string {
  const most = (of: (clock: number) => number): number =>
    halfSpan.reduce((largest, _, clock) => Math.max(largest, of(clock)), 0);
  const shift = most((clock) => Math.abs(shifts[2 * clock]) + Math.abs(shifts[2 * clock + 1]));
  const ppm = 1e6 * most((clock) => Math.abs(shifts[2 * clock + 1]) / halfSpan[clock]);
  const drift = ppm < 0.5 ? "" : ` (drift up to ${formatCount(ppm)} ppm)`;
  return `Clocks were corrected by up to ${formatSeconds(shift / ticksPerSecond)}${drift}`;
}

function findCorrection(run: Run, exchanges: Exchanges, found: Violations): Correction {
  const { ticksPerSecond } = run;
  const { nodeOfRank } = run.definitions.system;
  const linear = new LinearClocks(exchanges.communication, found.withinNode ? nodeOfRank.map(() => -1) : nodeOfRank);
  const latency = fitClocks(exchanges, linear, found.largest, ticksPerSecond);
  const maps = Array.from(linear.halfSpan, (_, clock) => linear.mapOf(clock));
  const layers: Layer[] = [Array.from(linear.ofRank, (clock) => maps[clock])];
  const fitted = countViolations(exchanges, clocksOf(layers), nodeOfRank);
  let left = fitted;
  let delay = 0;
  for (let round = 1; round <= MAX_ROUNDS && total(left) > 0; round++) {
    const reach = REACH ** round * (fitted.largest + latency);
    // Calls of no length that send to each other can only be simultaneous, so later rounds allow that.
    const logical = new LogicalClock(exchanges, clocksOf(layers), reach, round === 1 ? latency : 0);
    layers.push(logical.restoreOrder());
    delay += logical.largest;
    left = countViolations(exchanges, clocksOf(layers), nodeOfRank);
  }

  const seconds = (ticks: number): string => formatSeconds(ticks / ticksPerSecond);
  const fit = describeFit(linear, ticksPerSecond);
  if (left.largest <= USEFUL_REST * fitted.largest) {
    const delays = delay > 0 ? `, and events were then delayed by up to ${seconds(delay)} to restore their order` : "";
    const rest = total(left) > 0 ? ` ${formatCount(total(left))} of up to ${seconds(left.largest)} remain.` : "";
    return { layers, account: `${fit}${delays}.${rest} --no-clock-correction keeps the recorded times.` };
  }
  const cause = "records must be missing or out of order, and waiting is uncertain around them.";
  if (2 * total(fitted) >= total(found)) {
    return { layers: [], account: `No clock explains that, so the times were kept: ${cause}` };
  }
  const rest = `${formatCount(total(fitted))} of up to ${seconds(fitted.largest)}`;
  return { layers: layers.slice(0, 1), account: `${fit}. No clock explains the remaining ${rest}: ${cause}` };
}

/** Counts the violations of the clock condition, warns of them, and returns the maps that remove them. */
export function correctClocks(run: Run, communication: Communication): TimeMaps[] {
  const { communicators, system } = run.definitions;
  const exchanges = new Exchanges(communication, communicators);
  const found = countViolations(exchanges, clocksOf([]), system.nodeOfRank);
  if (total(found) === 0) return [];
  const { layers, account } =
    run.settings.correctClocks === false
      ? { layers: [], account: "Clocks were not corrected, so any wait may be wrong by that much or more." }
      : findCorrection(run, exchanges, found);
  const kinds = [
    found.messages > 0 ? [`${plural(found.messages, "message")} arrived before being sent`] : [],
    found.collectives > 0 ? [`${plural(found.collectives, "collective call")} ended before a partner began`] : [],
  ];
  const size = formatSeconds(found.largest / run.ticksPerSecond);
  run.warn({
    code: "clock-violations",
    message: `${plural(total(found), "clock violation")}: ${formatList(kinds.flat())}, by up to ${size}. ${account}`,
    repair: true,
  });
  const { rankOf } = communication;
  return layers.map((layer) => (location) => layer[rankOf[location]]);
}

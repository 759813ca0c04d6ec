import { type Finding, formatCount, formatPercent, formatSeconds, plural } from "@rankscope/core";
import { shortName, sum } from "@rankscope/core/internal";
import { max } from "d3-array";
import { formatSize } from "../fit/formula.js";
import type { Place } from "../fit/terms.js";
import { farthest } from "./design.js";
import type { Forecast, Prediction } from "./forecast.js";
import type { PartModel } from "./series.js";

const EFFICIENT = 0.7;
/** A run must get slower by this much before its fastest point is one. */
const SLOWER = 1.02;
const DOMINANT = 0.2;

export interface Limits {
  /** Null if the run still gets faster at the last target, or under weak scaling. */
  readonly fastest: Prediction | null;
  /** The first rank count whose efficiency is below 70%, and the one before it. */
  readonly inefficient: Prediction | null;
  readonly efficient: Prediction | null;
  readonly last: Prediction;
}

/** The measured rank counts, the targets, and the doublings between them. */
export function ladderOf({ design }: Forecast): number[] {
  const counts = new Set([...design.points, ...design.targets].map(({ ranks }) => ranks));
  const top = farthest(design.targets).ranks;
  for (let ranks = 2 * design.points[design.points.length - 1].ranks; ranks < top; ranks *= 2) counts.add(ranks);
  return [...counts].sort((a, b) => a - b);
}

export function limitsOf(forecast: Forecast): Limits {
  const { design } = forecast;
  const steps = ladderOf(forecast).map((ranks) => forecast.predict(design.placeAt(ranks)));
  const last = steps[steps.length - 1];
  const best = steps.reduce((a, b) => (b.wallSeconds < a.wallSeconds ? b : a));
  const first = steps.findIndex(
    ({ ranks, efficiency }) => ranks > design.points[0].ranks && (efficiency ?? 1) < EFFICIENT,
  );
  return {
    fastest: !design.isWeak && best.wallSeconds > 0 && last.wallSeconds > SLOWER * best.wallSeconds ? best : null,
    inefficient: steps[first] ?? null,
    efficient: steps[first - 1] ?? null,
    last,
  };
}

const START_UP: readonly string[] = [];

/** All that the user waits for: the call paths, and start-up and shutdown as one more part. */
function wallPartsOf({ model, predict }: Forecast): PartModel[] | undefined {
  const at = (place: Place): number => predict(place).wallSeconds - predict(place).seconds;
  const startUp = {
    callPath: START_UP,
    kind: "computation",
    formula: "",
    structure: null,
    waitingAt: () => 0,
  } as const;
  const parts = model.parts?.map((part) => ({
    ...part,
    at: (place: Place) => part.measuredAt?.(place) ?? part.at(place),
  }));
  return parts && [...parts, { ...startUp, at }];
}

const callPathOf = (part?: PartModel): readonly string[] | undefined =>
  part?.callPath === START_UP ? undefined : part?.callPath;

/** "MPI_Sendrecv in exchange_serial". */
function nameOfPart({ callPath, kind }: PartModel): string {
  if (callPath === START_UP) return "start-up and shutdown";
  const [name, caller] = callPath.toReversed().map(shortName);
  return kind === "communication" && caller ? `${name} in ${caller}` : name;
}

function adviceOn({ callPath, structure, kind }: PartModel): string {
  if (callPath === START_UP) return "A longer job spends less of its time starting: --production-steps predicts one.";
  if (structure === "chain") {
    return "Ranks wait for each other in turn there: start all sends and receives at once, and wait for them together.";
  }
  if (structure === "pipeline")
    return "The pipeline takes ever longer to fill: pass on smaller blocks, or overlap sweeps.";
  if (structure === "imbalance") return "Some ranks have more of it than others: spread that work evenly.";
  return kind === "communication"
    ? "Call it less often, send less, or overlap it with computation."
    : "Its work is not divided among the ranks: distribute it, or do it less often.";
}

/** The part with the largest loss. None if the loss is spread so widely that mending one part would not help. */
function reasonAmong(parts: readonly PartModel[] = [], lossOf: (part: PartModel) => number): PartModel | undefined {
  const losses = parts.map((part) => Math.max(0, lossOf(part)));
  const largest = Math.max(0, max(losses) ?? 0);
  return largest > DOMINANT * sum(losses) ? parts[losses.indexOf(largest)] : undefined;
}

function fastestFinding(forecast: Forecast, { fastest, last }: Limits): Finding[] {
  if (!fastest) return [];
  const { design } = forecast;
  const reason = reasonAmong(wallPartsOf(forecast), (part) => part.at(last) - part.at(fastest));
  const isSmallest = fastest.ranks <= design.points[0].ranks;
  const [least] = last.wallInterval;
  const isSure = least > fastest.wallSeconds;
  const because = reason
    ? `, because the time of ${nameOfPart(reason)} grows from ${formatSeconds(reason.at(fastest))} to ${formatSeconds(reason.at(last))}`
    : "";
  const use = isSmallest
    ? "If the problem grows with the ranks, pass --weak. Otherwise more ranks only slow it down."
    : `Ask for no more than ${plural(fastest.ranks, "rank")}.`;
  return [
    {
      id: "fastest-rank-count",
      title:
        `The run is fastest near ${plural(fastest.ranks, "rank")}, at ${formatSeconds(fastest.wallSeconds)}. ` +
        `At ${formatCount(last.ranks)} it takes ${formatSeconds(last.wallSeconds)}${because}.`,
      advice: reason ? `${use} ${adviceOn(reason)}` : use,
      evidence: isSure
        ? undefined
        : [`This is not certain: at ${formatCount(last.ranks)} it may take as little as ${formatSeconds(least)}.`],
      seconds: (last.wallSeconds - fastest.wallSeconds) * last.ranks,
      callPath: callPathOf(reason),
    },
  ];
}

function efficiencyFinding(forecast: Forecast, { inefficient, efficient }: Limits): Finding[] {
  if (!inefficient || !efficient) return [];
  const { design } = forecast;
  const base = design.placeAt(design.points[0].ranks);
  const ideal = design.isWeak ? 1 : base.ranks / inefficient.ranks;
  const reason = reasonAmong(wallPartsOf(forecast), (part) => part.at(inefficient) - ideal * part.at(base));
  const efficiency = inefficient.efficiency ?? 0;
  return [
    {
      id: "efficiency-limit",
      title:
        `Efficiency falls below 70% at ${plural(inefficient.ranks, "rank")}: ${formatPercent(efficiency)}, against the run at ` +
        `${formatCount(base.ranks)}.${reason ? ` The largest loss is ${nameOfPart(reason)}.` : ""}`,
      advice:
        `To use an allocation well, stay at ${plural(efficient.ranks, "rank")}, where it is ${formatPercent(efficient.efficiency ?? 1)}.` +
        (reason?.callPath === START_UP ? ` ${adviceOn(reason)}` : ""),
      seconds: (1 - efficiency) * inefficient.wallSeconds * inefficient.ranks,
      callPath: callPathOf(reason),
    },
  ];
}

/** Call paths that have a fifth of the time at the target, and less than half that share in the largest run. */
function growthFindings({ model, design }: Forecast): Finding[] {
  const [now, then] = [design.points[design.points.length - 1], farthest(design.targets)];
  const [totalNow, totalThen] = [model.at(now), model.at(then)];
  const where = (place: Place): string =>
    plural(place.ranks, "rank") + (now.size === then.size ? "" : ` and size ${formatSize(place.size)}`);
  return (model.parts ?? []).flatMap((part) => {
    const [before, after] = [part.at(now) / totalNow, part.at(then) / totalThen];
    if (!(after >= DOMINANT && after >= 2 * before)) return [];
    return {
      id: "future-bottleneck",
      title: `${nameOfPart(part)} is ${formatPercent(before)} of the run at ${where(now)}, and will be ${formatPercent(after)} at ${where(then)}.`,
      advice: adviceOn(part),
      seconds: part.at(then) * then.ranks,
      callPath: part.callPath,
      evidence: [`Its time is ${part.formula}.`],
    };
  });
}

export function findingsOf(forecast: Forecast, limits: Limits): Finding[] {
  return [...fastestFinding(forecast, limits), ...efficiencyFinding(forecast, limits), ...growthFindings(forecast)];
}

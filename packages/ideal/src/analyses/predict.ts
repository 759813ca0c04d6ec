import {
  type Chart,
  type Files,
  formatBytes,
  formatCount,
  formatPercent,
  formatSeconds,
  InputError,
  type Outcome,
  plural,
  type Run,
  type Table,
  table,
  type Warning,
} from "@rankscope/core";
import type { Calibration } from "../calibration/calibrate.js";
import type { PredictOptions } from "../prediction/options.js";
import { createPredictor, type Predictor } from "../prediction/predictor.js";
import { blindnessOf } from "../replay/blind.js";
import { ownMpiTicks } from "../simulation/pacing.js";
import type { Setup } from "../simulation/setup.js";
import { gridOutcome, gridSetups, PAYLOAD_SHARE } from "./grid.js";
import { limitsOf } from "./limits.js";

/** Of the run's time: a replay on the recorded network that misses by more is warned of. */
const TRUSTED_ERROR = 0.05;

/** Links are sold by the bit. */
function formatBits(bytesPerSecond: number): string {
  if (!Number.isFinite(bytesPerSecond)) return "unlimited";
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(8 * bytesPerSecond) / 3 + 1e-4)));
  return `${Number(((8 * bytesPerSecond) / 1000 ** power).toPrecision(3))} ${["", "k", "M", "G", "T"][power]}b/s`;
}

const finite = (value: number): number | null => (Number.isFinite(value) ? value : null);
const errorOf = ({ plainTicks, sources }: Calibration): number | null => finite(plainTicks / sources.span.ticks - 1);

function calibrationTable(calibration: Calibration): Table {
  const { recorded, sources, plainTicks, work } = calibration;
  const { communication, run, span } = sources;
  const { network } = recorded;
  const row = {
    source: recorded.source,
    latencySeconds: network.latency,
    bandwidth: formatBits(network.bandwidth),
    bytesPerSecond: finite(network.bandwidth),
    burstBytes: calibration.habits.burstBytes,
    ranksPerNode: network.ranksPerNode,
    nodeLatencySeconds: network.nodeLatency,
    nodeBytesPerSecond: finite(network.nodeBandwidth),
    alltoallContention: network.alltoallContention,
    algorithms:
      Object.entries(network.algorithms)
        .map((pair) => pair.join("="))
        .join(",") || "default",
    recordedSeconds: span.ticks / run.ticksPerSecond,
    replayedSeconds: plainTicks / run.ticksPerSecond,
    error: errorOf(calibration),
    unexplainedFraction: finite(ownMpiTicks(communication, work.own) / run.definitions.ranks / span.ticks),
  };
  const columns = {
    source: "text",
    latencySeconds: "seconds",
    bandwidth: "text",
    bytesPerSecond: { unit: "bytesPerSecond", detail: true },
    burstBytes: { unit: "bytes", label: "Burst", detail: row.burstBytes === 0 },
    ranksPerNode: "count",
    nodeLatencySeconds: { unit: "seconds", detail: true },
    nodeBytesPerSecond: { unit: "bytesPerSecond", detail: true },
    alltoallContention: { unit: "ratio", label: "All-to-all factor", detail: network.alltoallContention === 1 },
    algorithms: { unit: "text", detail: row.algorithms === "default" },
    recordedSeconds: "seconds",
    replayedSeconds: "seconds",
    error: "fraction",
    unexplainedFraction: { unit: "fraction", label: "Unexplained" },
  } as const;
  return table("calibration", "The recorded network, and the run replayed on it", columns, [row], {
    note: "Unexplained: the ranks' time in MPI that is not the network's. Every prediction keeps it as CPU time.",
  });
}

function calibrationWarnings(calibration: Calibration): Warning[] {
  const error = errorOf(calibration) ?? 0;
  if (Math.abs(error) <= TRUSTED_ERROR) return [];
  const effect =
    error < 0
      ? "shorter than it was. The MPI time that this network does not explain is kept as it is in every prediction, " +
        "so they may show too little of a network's effect."
      : "longer than it was. That much is taken off the predictions, but they may show too much of a network's effect.";
  const advice = ["given", "benchmark"].includes(calibration.recorded.source)
    ? "Check --recorded-on and --eager-limit."
    : "Give --recorded-on a ping-pong benchmark's output from that machine.";
  const message = `Replayed on the recorded network, the run is ${formatPercent(Math.abs(error))} ${effect} ${advice}`;
  return [{ code: "replay-error", message }];
}

/** A link's buffer and a bandwidth that was stated too low look alike, unless long messages show the rate. */
function burstWarnings({ habits: { burstBytes }, sources }: Calibration): Warning[] {
  const { sends } = sources.communication;
  if (burstBytes === 0) return [];
  for (const [location, first] of sends.first.entries()) {
    for (let row = first; row < sends.end[location]; row++) if (sends.bytes.get(row) > 2 * burstBytes) return [];
  }
  const message =
    "Messages came sooner than the bandwidth of --recorded-on allows. Predictions assume that a link lets " +
    `${formatBytes(burstBytes)} through at once after a pause, as a rate limiter does. If yours does not, that bandwidth is too low.`;
  return [{ code: "early-messages", message }];
}

interface Prediction {
  readonly setup: Setup;
  readonly seconds: number;
  readonly unchangedSeconds?: number;
}

function predictionTable({ recordedSeconds }: Predictor, predictions: readonly Prediction[], isGrid: boolean): Table {
  const rows = predictions.map(({ setup: { network }, seconds, unchangedSeconds }) => ({
    latencySeconds: network.latency,
    link: isGrid ? formatBits(network.bandwidth / PAYLOAD_SHARE) : null,
    payload: formatBits(network.bandwidth),
    linkBytesPerSecond: isGrid ? network.bandwidth / PAYLOAD_SHARE : null,
    bytesPerSecond: finite(network.bandwidth),
    ranksPerNode: network.ranksPerNode,
    seconds,
    speedup: finite(recordedSeconds / seconds),
    gainSeconds: unchangedSeconds === undefined ? null : unchangedSeconds - seconds,
    network: `${formatSeconds(network.latency)}, ${plural(network.ranksPerNode, "rank")} a node`,
  }));
  const columns = {
    latencySeconds: "seconds",
    link: { unit: "text", detail: !isGrid },
    payload: "text",
    linkBytesPerSecond: { unit: "bytesPerSecond", detail: true },
    bytesPerSecond: { unit: "bytesPerSecond", label: "Payload rate", detail: true },
    ranksPerNode: "count",
    seconds: { unit: "seconds", label: "Time" },
    speedup: { unit: "ratio", label: "Speed-up" },
    gainSeconds: { unit: "seconds", detail: predictions[0].unchangedSeconds === undefined },
    network: { unit: "text", detail: true },
  } as const;
  return table("predictions", "Predictions", columns, rows, { topRows: 24 });
}

function verdictOf(run: Run, { recordedSeconds }: Predictor, predictions: readonly Prediction[]): string {
  const { productionSteps } = run.settings;
  const subject = productionSteps
    ? `With ${formatCount(productionSteps)} steps the run`
    : run === run.whole
      ? "The run"
      : "The selection";
  const times = predictions.map(({ seconds }) => seconds);
  const recorded = `${formatSeconds(recordedSeconds)} ${productionSteps ? "at the recorded pace" : "as recorded"}`;
  if (predictions.length > 1) {
    return `${subject} would take from ${formatSeconds(Math.min(...times))} to ${formatSeconds(Math.max(...times))}, against ${recorded}.`;
  }
  const [{ seconds, unchangedSeconds = seconds }] = predictions;
  if (productionSteps && seconds === unchangedSeconds && Math.abs(seconds / recordedSeconds - 1) < 1e-6) {
    return `${subject} would take ${recorded}.`;
  }
  const gain = unchangedSeconds - seconds;
  const change = `${gain < 0 ? "costs" : "saves"} ${formatSeconds(Math.abs(gain))}`;
  const verdict = `${subject} would take ${formatSeconds(seconds)}, against ${recorded}.`;
  if (predictions[0].unchangedSeconds === undefined) return verdict;
  return formatSeconds(unchangedSeconds) === formatSeconds(recordedSeconds)
    ? `${verdict} The change to the program ${change}.`
    : `${verdict} The unchanged program would take ${formatSeconds(unchangedSeconds)} on that network, so the change ${change}.`;
}

function chartsOf(predictions: readonly Prediction[]): Chart[] {
  const networks = predictions.map(({ setup }) => setup.network);
  const varies = (name: "bandwidth" | "latency" | "ranksPerNode"): boolean =>
    networks.some((other) => other[name] !== networks[0][name]);
  const line = { kind: "line", name: "networks", table: "predictions", y: "seconds" } as const;
  if (varies("bandwidth"))
    return [{ ...line, title: "Run time against bandwidth", x: "bytesPerSecond", series: "network" }];
  if (varies("latency"))
    return [{ ...line, title: "Run time against latency", x: "latencySeconds", series: "ranksPerNode" }];
  return varies("ranksPerNode") ? [{ ...line, title: "Run time against ranks per node", x: "ranksPerNode" }] : [];
}

export async function predictOf(run: Run, options: PredictOptions, files: Files): Promise<Outcome> {
  if (
    options.grid &&
    (options.latency ?? options.bandwidth ?? options.ranksPerNode ?? options.placement ?? options.torus ?? options.mesh)
  ) {
    throw new InputError("--grid has its own latencies, bandwidths and placements. Give either it or flags for them.");
  }
  const { from, to, ranks, within } = run.selection;
  if (run.settings.productionSteps !== undefined && [from, to, ranks, within].some((part) => part !== undefined)) {
    throw new InputError("--production-steps predicts the whole job. Choose its typical steps with --steps alone.");
  }
  const predictor = await createPredictor(run, options, files);
  const isGrid = options.grid === true || !predictor.isSpecific;
  const setups = isGrid ? gridSetups(predictor) : predictor.targets;
  const seconds = await predictor.program.seconds(setups);
  const unchanged = await predictor.unchanged?.seconds(setups);
  const predictions = setups.map((setup, index) => ({
    setup,
    seconds: seconds[index],
    unchangedSeconds: unchanged?.[index],
  }));
  const blindness = await blindnessOf(run, predictor.calibration.sources.span);
  const grid = isGrid ? await gridOutcome(predictor, setups, seconds) : undefined;
  const limits = await limitsOf(predictor);
  return {
    verdict: [grid?.verdict ?? verdictOf(run, predictor, predictions), limits?.remark].filter(Boolean).join(" "),
    tables: [
      predictionTable(predictor, predictions, isGrid),
      ...(grid?.tables ?? []),
      ...(limits ? [limits.table] : []),
      calibrationTable(predictor.calibration),
    ],
    warnings: [
      ...calibrationWarnings(predictor.calibration),
      ...burstWarnings(predictor.calibration),
      ...blindness.warnings,
    ],
    charts: [...chartsOf(predictions), ...(grid?.charts ?? [])],
  };
}

// How far `scale` is from runs that it has not seen: those in ../shared, or in the CSV files that are given.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { folder, printTable, rankscope } from "./measure.mjs";

const shared = (name) => fileURLToPath(new URL(`../../shared/${name}`, import.meta.url));

/** The middle of the two central values, where their number is even. */
function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

function timesIn(file) {
  const lines = fs.readFileSync(file, "utf8").trim().split("\n").slice(1);
  return lines
    .map((line) => line.split(","))
    .map(([series, ranks, seconds]) => ({ series, ranks: +ranks, seconds: +seconds }));
}

function predict(inputs, truths) {
  const at = [...new Set(truths.map(({ ranks }) => ranks))].join();
  const [node, ...args] = rankscope("scale", ...inputs, "--at", at, "--format", "json");
  const { predictions } = JSON.parse(
    execFileSync(node, args, { stdio: ["ignore", "pipe", "ignore"], maxBuffer: 1 << 26 }),
  ).tables;
  return truths.map(({ series, ranks, seconds }) => ({
    ...predictions.find((row) => row.ranks === ranks && [series, "total"].includes(row.series)),
    truth: seconds,
  }));
}

/** 128 and 256 ranks, from the traces at 4 to 64. */
export function simulatedPredictions() {
  const truths = timesIn(shared("simulated/scaling/truth.csv")).filter(({ ranks }) => ranks > 64);
  return [...new Set(truths.map(({ series }) => series))].flatMap((name) =>
    predict(
      [shared(`simulated/scaling/${name}`)],
      truths.filter(({ series }) => series === name),
    ),
  );
}

/** Each real series at its largest rank count, from the others. */
export function measuredPredictions(scratch = folder, times = shared("corpus/scaling/measured.csv")) {
  const rows = timesIn(times);
  const isLargest = (row) => !rows.some(({ series, ranks }) => series === row.series && ranks > row.ranks);
  const kept = rows.filter((row) => !isLargest(row)).map((row) => Object.values(row).join());
  const file = path.join(scratch, "scaling-held-out.csv");
  fs.writeFileSync(file, ["series,ranks,seconds", ...kept].join("\n"));
  return predict([file], rows.filter(isLargest));
}

export function accuracyOf(predictions) {
  const errors = predictions.map(({ seconds, truth }) => Math.abs(seconds / truth - 1));
  const inside = predictions.filter(
    ({ lowSeconds, highSeconds, truth }) => lowSeconds <= truth && truth <= highSeconds,
  );
  return {
    medianError: median(errors),
    meanError: errors.reduce((a, b) => a + b) / errors.length,
    worstError: Math.max(...errors),
    inside: inside.length / predictions.length,
    width: median(predictions.map(({ lowSeconds, highSeconds, seconds }) => (highSeconds - lowSeconds) / seconds)),
  };
}

export function printAccuracy(
  files = ["measured", "tuning", "set-aside"].map((name) => shared(`corpus/scaling/${name}.csv`)),
) {
  if (!fs.existsSync(shared(""))) return console.log("Accuracy needs ../shared, which is not here.\n");
  const real = files.filter(fs.existsSync).map((file) => [path.basename(file), measuredPredictions(folder, file)]);
  printTable(
    ["Input", "Predictions", "Median error", "Mean", "Worst", "Inside the interval", "Median width"],
    [["Simulated traces", simulatedPredictions()], ...real].map(([name, predictions]) => [
      name,
      predictions.length,
      ...Object.values(accuracyOf(predictions)).map((share) => `${(100 * share).toFixed(1)}%`),
    ]),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) printAccuracy(process.argv[2] && process.argv.slice(2));

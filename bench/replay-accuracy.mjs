// How far replays are from runs whose true times are known. Real runs are in ../shared, or in the folders that are given.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { median, printTable, rankscope } from "./measure.mjs";

const shared = (name) => fileURLToPath(new URL(`../../shared/${name}`, import.meta.url));
const simulated = (name) => fileURLToPath(new URL(`../test/reference/simulated/network/${name}`, import.meta.url));

const tablesOf = (...args) => resultOf(...args).tables;

function resultOf(...args) {
  const [node, ...rest] = rankscope(...args, "--format", "json");
  return JSON.parse(execFileSync(node, rest, { stdio: ["ignore", "pipe", "ignore"] }));
}

/** The rows of a file of true times: a trace's name, then numbers. */
function rowsOf(file) {
  const lines = fs.readFileSync(file, "utf8").trim().split("\n").slice(1);
  return lines.map((line) => line.split(",").map((cell, column) => (column === 0 ? cell : Number(cell))));
}

const errorOf = (seconds, truth) => Math.abs(seconds / truth - 1);
const isNear = (a, b) => errorOf(a, b) < 1e-6;
const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]))];
const listOf = (rows, column, unit = "") =>
  distinct(rows, column)
    .map((value) => value + unit)
    .join();

const SIMULATED_NODE = ["--node-latency", "0.5us", "--node-bandwidth", "100GB/s", "--eager-limit", "64KiB"];
const SIMULATED_LINK = ["--recorded-on", "4us,10Gb/s"];

export function idealErrors() {
  return rowsOf(simulated("ideal.csv")).map(([name, truth]) =>
    errorOf(tablesOf("ideal", simulated(name)).efficiency[0].idealSeconds, truth),
  );
}

/** Every simulated network, from the trace of one. */
export function simulatedErrors(isEstimated = false) {
  const truth = rowsOf(simulated("truth.csv"));
  return distinct(truth, 0).flatMap((name) => {
    const rows = truth.filter((row) => row[0] === name);
    const { predictions } = tablesOf(
      ...["predict", simulated(name), ...SIMULATED_NODE, ...(isEstimated ? [] : SIMULATED_LINK)],
      ...[
        "--latency",
        listOf(rows, 1, "us"),
        "--bandwidth",
        listOf(rows, 2, "Gb/s"),
        "--ranks-per-node",
        listOf(rows, 3),
      ],
    );
    return rows.map(([, latency, gigabits, ranksPerNode, seconds]) => {
      const predicted = predictions.find(
        (row) =>
          isNear(row.latencySeconds, latency * 1e-6) &&
          isNear(row.bytesPerSecond, gigabits * 125e6) &&
          row.ranksPerNode === ranksPerNode,
      );
      return errorOf(predicted.seconds, seconds);
    });
  });
}

/** Each real run of a program, from each other one. The recorded network is "given", "benchmark" or "estimated". */
export function measuredErrors(program, source = "given") {
  const inFolder = (name) => path.resolve(shared("measured"), program, name);
  const rows = rowsOf(inFolder("truth.csv"));
  return rows.flatMap((row) => {
    const [name, latency, megabits] = row;
    const others = rows.filter((other) => other !== row);
    const recordedOn = {
      given: `${latency}us,${megabits}Mb/s`,
      benchmark: inFolder(`pingpong-${name.split("-")[1]}.csv`),
    }[source];
    const { predictions } = tablesOf(
      ...["predict", inFolder(name), ...(recordedOn ? ["--recorded-on", recordedOn] : [])],
      ...["--latency", listOf(others, 1, "us"), "--bandwidth", listOf(others, 2, "Mb/s"), "--ranks-per-node", "1"],
    );
    return others.map(([, microseconds, rate, seconds]) => {
      const predicted = predictions.find(
        (one) => isNear(one.latencySeconds, microseconds * 1e-6) && isNear(one.bytesPerSecond, rate * 125e3),
      );
      return errorOf(predicted.seconds, seconds);
    });
  });
}

/** The gain of a non-blocking exchange against that of the program written so: simulated, and as a finding's. */
export function nonBlockingErrors() {
  const truth = rowsOf(simulated("truth.csv")).filter((row) => row.slice(1, 4).join() === "4,10,1");
  const [serial, overlap] = ["serial", "overlap"].map((kind) => truth.find(([name]) => name === `poisson-${kind}`)[4]);
  const trace = simulated("poisson-serial");
  const { predictions } = tablesOf(
    "predict",
    trace,
    "--non-blocking",
    "exchange_serial",
    ...SIMULATED_NODE,
    ...SIMULATED_LINK,
  );
  const [finding] = resultOf("causes", trace).findings;
  return [predictions[0], finding].map(({ gainSeconds }) => errorOf(gainSeconds, serial - overlap));
}

const FACTORS = {
  parallel: "Parallel efficiency",
  loadBalance: "Load balance",
  communication: "Communication efficiency",
  serialization: "Serialization efficiency",
  transfer: "Transfer efficiency",
};

/** For each POP factor, how far it is from what BSC's tools gave for five Extrae traces of EPOCH. */
export function paraverDifferences() {
  const ranks = [1, 2, 4, 8, 16];
  const lines = fs.readFileSync(shared("corpus/paraver/epoch-1/modelfactors.csv"), "utf8").split("\n");
  const ours = ranks.map((count) => tablesOf("ideal", shared(`corpus/paraver/epoch-${count}`), "--whole-run"));
  return Object.fromEntries(
    Object.entries(FACTORS).map(([factor, label]) => {
      const published = lines
        .find((line) => line.includes(label))
        .split(";")
        .slice(1);
      return [factor, ours.map(({ efficiency }, at) => Math.abs(efficiency[0][factor] - published[at] / 100))];
    }),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const cases = {
    "ideal time": idealErrors(),
    "simulated, network given": simulatedErrors(),
    "simulated, network estimated": simulatedErrors(true),
    "gain of a non-blocking exchange": nonBlockingErrors(),
  };
  const programs =
    process.argv.length > 2 ? process.argv.slice(2).map((folder) => path.resolve(folder)) : ["melt", "peptide"];
  for (const source of ["given", "estimated"])
    cases[`real runs, network ${source}`] = programs.flatMap((program) => measuredErrors(program, source));
  for (const [factor, differences] of Object.entries(paraverDifferences())) cases[`EPOCH, ${factor}`] = differences;
  const percent = (share) => `${(100 * share).toFixed(2)}%`;
  printTable(
    ["Case", "Values", "Median error", "Worst"],
    Object.entries(cases).map(([name, errors]) => [
      name,
      errors.length,
      percent(median(errors)),
      percent(Math.max(...errors)),
    ]),
  );
}

import { type Files, InputError, type Run } from "@rankscope/core";
import { loadMachine } from "@rankscope/core/schema";
import { type Calibration, calibrate } from "../calibration/calibrate.js";
import { recordedNetwork, sourcesOf, targetNetworks } from "../calibration/networks.js";
import { GRAPH } from "../keys.js";
import type { Network } from "../network/model.js";
import { compileScript } from "../simulation/compile.js";
import { blockPlacement, type Setup } from "../simulation/setup.js";
import { underRegion } from "../what-if/call-paths.js";
import type { Changes } from "../what-if/changes.js";
import { changesFor, type WhatIf } from "../what-if/what-if.js";
import { type Anchor, anchored, anchorOf, withoutWire } from "./anchor.js";
import { type Measure, measureOf } from "./measure.js";
import type { PredictOptions } from "./options.js";
import { placerOf } from "./placement.js";
import { type Program, recordedProgram, simulatedProgram } from "./program.js";

/** Those that ask about another network. The others describe the recorded one too. */
const NETWORK_FLAGS = ["latency", "bandwidth", "ranksPerNode", "algorithm"] as const;

export interface Predictor {
  readonly calibration: Calibration;
  /** Of the part that is asked about. */
  readonly recordedSeconds: number;
  /** Undefined when that part is the whole span. */
  readonly measure?: Measure;
  /** Undefined when each call keeps its recorded cost, and no network is simulated. */
  readonly anchor?: Anchor;
  readonly program: Program;
  /** The program without the what-if, if there is one. */
  readonly unchanged?: Program;
  /** The networks that the options ask for. */
  readonly targets: readonly Setup[];
  /** Whether the options describe a network or a change at all. */
  readonly isSpecific: boolean;
  /** A network with the ranks filling its nodes in order. */
  place(network: Network): Setup;
}

function whatIfOf(run: Run, { balance, speedUp, nonBlocking }: PredictOptions): WhatIf {
  const timeFactors = speedUp && new Float64Array(run.callTree.length).fill(1);
  for (const { region, factor } of speedUp ?? []) {
    const callPaths = underRegion(run, region);
    if (run.definitions.regions[run.callTree.region[callPaths.indexOf(1)]].paradigm === "mpi") {
      throw new InputError(
        `--speed-up: ${region} is an MPI call. Name computation, or change --latency and --bandwidth.`,
      );
    }
    for (const [path, flag] of callPaths.entries()) if (timeFactors && flag === 1) timeFactors[path] /= factor;
  }
  const union = (a: Uint8Array, b: Uint8Array): Uint8Array => a.map((flag, path) => flag | b[path]);
  return {
    balance: balance?.map((region) => underRegion(run, region)),
    timeFactors,
    nonBlocking: nonBlocking
      ?.map((region) => underRegion(run, region))
      .reduce(union, new Uint8Array(run.callTree.length)),
  };
}

export async function createPredictor(run: Run, given: PredictOptions, files: Files): Promise<Predictor> {
  const machine = given.machine === undefined ? {} : await loadMachine(given.machine, files);
  const options = { ...given, eagerLimit: given.eagerLimit ?? machine.network?.eagerLimit };
  const sources = await sourcesOf(run.whole, options, options.wholeRun === true);
  const placer = options.grid ? undefined : await placerOf(run, options, machine);
  const whatIf = whatIfOf(run, options);
  const changes = await changesFor(run, whatIf, sources.span.isWholeRun);
  if (whatIf.nonBlocking && !changes.deferred) {
    throw new InputError(
      `${run.path}: there is no blocking send or receive under ${options.nonBlocking?.join(" or ")}.`,
    );
  }
  const changed = Uint8Array.from({ length: run.callTree.length }, (_, path) =>
    Number(whatIf.balance?.some((flags) => flags[path] === 1) || (whatIf.timeFactors?.[path] ?? 1) !== 1),
  );
  const measure = await measureOf(run, sources.span, changed);

  const calibration = calibrate(sources, await recordedNetwork(sources, options, files, machine));
  const { recorded, script, work } = calibration;
  const forcesEagerLimit = options.eagerLimit !== undefined;
  const place = (network: Network): Setup => ({
    network,
    nodeOfRank: blockPlacement(run.definitions.ranks, network.ranksPerNode),
    forcesEagerLimit,
  });
  const targets = targetNetworks(recorded, options, machine).map((network): Setup => {
    if (placer) return { ...placer(network), forcesEagerLimit };
    const staysPut = network.ranksPerNode === recorded.network.ranksPerNode;
    return staysPut ? { network, nodeOfRank: recorded.nodeOfRank, forcesEagerLimit } : place(network);
  });
  const isChanged = Boolean(changes.gaps ?? changes.deferred);
  const hasNetwork = Boolean(placer ?? machine.network) || NETWORK_FLAGS.some((flag) => given[flag] !== undefined);
  const isSpecific = isChanged || hasNetwork || run.settings.productionSteps !== undefined;
  const keepsCosts =
    isSpecific &&
    !(hasNetwork || options.grid) &&
    [given.nodeLatency, given.nodeBandwidth, given.eagerLimit, given.machine].every((flag) => flag === undefined);
  const graph = keepsCosts ? await run.get(GRAPH) : undefined;
  const programWith = ({ gaps, deferred }: Changes): Program =>
    graph
      ? recordedProgram(calibration, graph, { gaps, deferred }, measure)
      : simulatedProgram(calibration, deferred ? compileScript(sources, deferred) : script, { ...work, gaps }, measure);
  const recordedSeconds = (measure?.() ?? sources.span.ticks) / run.ticksPerSecond;
  let unchanged = programWith({});
  let program = isChanged ? programWith(changes) : undefined;
  const anchor = graph ? undefined : await anchorOf(calibration, unchanged, recordedSeconds, measure);
  if (anchor) {
    unchanged = anchored(unchanged, anchor, anchor.wireless);
    program &&= anchored(program, anchor, (await program.seconds([withoutWire(anchor.setup)]))[0]);
  }
  return {
    calibration,
    recordedSeconds,
    measure,
    anchor,
    program: program ?? unchanged,
    unchanged: program && unchanged,
    targets,
    isSpecific,
    place,
  };
}

import type { Calibration } from "../calibration/calibrate.js";
import type { Setup } from "../simulation/setup.js";
import type { Measure } from "./measure.js";
import { type Program, simulatedProgram } from "./program.js";

/** A host copies and handles at least so many bytes a second, so on a far slower link it explains little. */
const HOST_RATE = 2e9;
/** Headers and acknowledgements add at most this share to the time on the wire. */
const FRAMING = 0.15;

/** The same ranks and library, with no latency and unlimited bandwidth. */
export function withoutWire(setup: Setup): Setup {
  const free = { latency: 0, bandwidth: Infinity, nodeLatency: 0, nodeBandwidth: Infinity };
  return { ...setup, network: { ...setup.network, ...free } };
}

/**
 * Ties simulations to the measurement, so that they predict a change and the recorded network gives the recorded time.
 * All in seconds, of the unchanged program on that network.
 */
export interface Anchor {
  readonly setup: Setup;
  /** Simulated without the wire, and what the wire adds to that. */
  readonly wireless: number;
  readonly wire: number;
  /** Time that the simulation counts as the host's, but that is the wire's. */
  readonly framing: number;
  /** How much longer the simulation is than the run: on the wire, and apart from it. */
  readonly wireMiss: number;
  readonly fixedMiss: number;
}

/** What calls that waited took beyond the model, as far as the link is too slow for that to be the host's time. */
async function framingOf(
  calibration: Calibration,
  setup: Setup,
  simulated: number,
  wire: number,
  measure?: Measure,
): Promise<number> {
  const { recorded, script, work, plainTicks, sources } = calibration;
  if (recorded.isOneNode || setup.network.bandwidth >= HOST_RATE) return 0;
  const [plain] = measure
    ? await simulatedProgram(calibration, script, { ...work, isPlain: true }, measure).seconds([setup])
    : [plainTicks / sources.run.ticksPerSecond];
  const ofHost = (wire * setup.network.bandwidth) / HOST_RATE;
  return Math.max(0, Math.min(FRAMING * wire, simulated - plain - ofHost));
}

export async function anchorOf(
  calibration: Calibration,
  unchanged: Program,
  recordedSeconds: number,
  measure?: Measure,
): Promise<Anchor> {
  const { network, nodeOfRank } = calibration.recorded;
  const setup = { network, nodeOfRank };
  const [simulated, wireless] = await unchanged.seconds([setup, withoutWire(setup)]);
  const wire = Math.max(0, simulated - wireless);
  const framing = await framingOf(calibration, setup, simulated, wire, measure);
  const miss = simulated - recordedSeconds;
  const wireMiss = wire > 0 ? Math.min(miss, wire) : 0;
  // An overhead that the trace has no room for was asked for, and stays.
  const fixedMiss = network.overhead > 0 ? 0 : miss - wireMiss;
  return { setup, wireless, wire, framing, wireMiss, fixedMiss };
}

/**
 * The prediction for a simulated time, of which `wireless` would be left without the wire. Framing follows the wire's
 * time. The miss, from messages that were quicker than the model, shrinks with it but does not grow: that a fast link
 * beat its figures says nothing of a slow one.
 */
export function anchoredSeconds(anchor: Anchor, seconds: number, wireless: number): number {
  const { wire, framing, wireMiss, fixedMiss } = anchor;
  const share = wire > 0 ? Math.max(0, seconds - wireless) / wire : 0;
  return Math.max(0, seconds + (share - 1) * framing - Math.min(1, share) * wireMiss - fixedMiss);
}

export function anchored(program: Program, anchor: Anchor, wireless: number): Program {
  const corrected = (seconds: number): number => anchoredSeconds(anchor, seconds, wireless);
  return { ...program, corrected, seconds: async (setups) => (await program.seconds(setups)).map(corrected) };
}

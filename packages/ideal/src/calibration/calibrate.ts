import { CallKind } from "@rankscope/core";
import { callKindOf, firstWhere, isMpiCall } from "@rankscope/core/internal";
import { byCallPath } from "@rankscope/engine";
import { stuckError } from "../replay/stuck.js";
import { TIMES } from "../replay/timeline.js";
import { Protocol } from "../simulation/actions.js";
import { compileScript, type Sources } from "../simulation/compile.js";
import { delaysOf, originOf, ownTimesOf, type Work } from "../simulation/pacing.js";
import type { Script } from "../simulation/script.js";
import type { Habits, Setup } from "../simulation/setup.js";
import { type Simulated, simulate } from "../simulation/simulate.js";
import type { HoldRule } from "../simulation/step-feed.js";
import { estimateBurst } from "./estimate.js";
import type { Recorded } from "./networks.js";

/** A run taken apart into what its network did, and what any other network would leave as it is. */
export interface Calibration {
  readonly sources: Sources;
  readonly recorded: Recorded;
  readonly script: Script;
  readonly habits: Habits;
  readonly work: Work;
  /** The run's span on the recorded network, with only the CPU time that is certain: a check of the model. */
  readonly plainTicks: number;
}

/** Of the long blocking sends: if this many end in less than half their time on the wire, they are buffered. */
const BUFFERED_SHARE = 0.2;
/** How much of its own time on the wire a message may gain, through bursts and noise, and still count as held. */
const HOLD_SLACK = 0.25;
/** An estimate is raised, at most so often, while its replay outlasts the run by this share. */
const REFINEMENTS = 2;
const OVERSHOOT = 0.03;

function bufferBytesOf(sources: Sources, { network, nodeOfRank }: Recorded): number {
  const { calls, sends, receives, rankOf } = sources.communication;
  let [seen, buffered, longest] = [0, 0, -1];
  for (const [location, rank] of rankOf.entries()) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const bytes = sends.bytes.get(row);
      if (bytes < network.eagerLimit || sends.receive.get(row) < 0 || sends.completeCall.get(row) < 0) continue;
      if (nodeOfRank[sends.peer.get(row)] === nodeOfRank[rank] || sources.protocols.of(row) !== Protocol.BySize)
        continue;
      const posted = calls.enter.get(receives.call.get(sends.receive.get(row)));
      const start = Math.max(posted, calls.enter.get(sends.call.get(row)));
      seen++;
      const seconds = (calls.leave.get(sends.completeCall.get(row)) - start) / sources.run.ticksPerSecond;
      const arrival =
        (calls.leave.get(receives.completeCall.get(sends.receive.get(row))) - start) / sources.run.ticksPerSecond;
      if (seconds >= Math.min(arrival, bytes / network.bandwidth) / 2) continue;
      buffered++;
      longest = Math.max(longest, bytes);
    }
  }
  return buffered > BUFFERED_SHARE * seen ? longest : -1;
}

/** A message was held if its receiver, waiting for it, got it only after the other direction had had its turn. */
function holdRule(
  { communication }: Sources,
  { firstMessage }: Script,
  tally: { held: number; free: number },
): HoldRule {
  const { calls, sends, receives } = communication;
  tally.held = tally.free = 0;
  return (id, arrival, ticks) => {
    const location = firstWhere(1, firstMessage.length - 1, (at) => firstMessage[at] > id) - 1;
    const call = receives.completeCall.get(sends.receive.get(sends.first[location] + id - firstMessage[location]));
    const due = originOf(communication) + arrival - HOLD_SLACK * ticks;
    const wasWaiting = calls.enter.get(call) < due;
    const wasHeld = wasWaiting && calls.leave.get(call) >= due;
    if (wasWaiting) tally[wasHeld ? "held" : "free"]++;
    return wasHeld;
  };
}

/** The length of the run's span in a simulation. */
export function spanTicks({ run, communication, span }: Sources, { end, stuck }: Simulated, advice?: string): number {
  if (stuck.length > 0) throw stuckError(run, communication, stuck, advice);
  return Math.max(0, originOf(communication) + end + span.tail - span.start);
}

function calibrateOn(sources: Sources, script: Script, recorded: Recorded): Calibration {
  const { run, communication } = sources;
  const setup: Setup = { network: recorded.network, nodeOfRank: recorded.nodeOfRank };
  const bufferBytes = bufferBytesOf(sources, recorded);
  // An estimated bandwidth has the bursts in it.
  const burstBytes =
    recorded.source === "estimated" ? 0 : estimateBurst(sources, recorded.nodeOfRank, recorded.network);
  const tally = { held: 0, free: 0 };
  const pace = {
    communication,
    polls: sources.dependences.polls,
    origin: originOf(communication),
    holdRule: () => holdRule(sources, script, tally),
  };
  const after = script.steps.alongside(TIMES);
  // A byte stream shows itself by buffering, and then by go-aheads that come late.
  simulate(script, setup, { bufferBytes, burstBytes, isByteStream: bufferBytes >= 0 }, pace, after);
  const habits = { bufferBytes, burstBytes, isByteStream: bufferBytes >= 0 && tally.held >= tally.free };
  const worksAfterWaiting = byCallPath(run, 1, (region) => {
    const kind = callKindOf(region);
    return Number(!isMpiCall(kind) || WORKING_KINDS.includes(kind) || /win_(create|allocate|free)/i.test(region.name));
  });
  const own = ownTimesOf(
    communication,
    pace.polls,
    script,
    after,
    setup.network.overhead * run.ticksPerSecond,
    worksAfterWaiting,
  );
  after.release();

  const work = { own, latency: setup.network.latency * run.ticksPerSecond };
  const delays = delaysOf(communication, script, { ...work, isPlain: true });
  const plainTicks = spanTicks(sources, simulate(script, setup, habits, { delays }), DEADLOCK_ADVICE);
  delays.release();
  return { sources, recorded, script, habits, work, plainTicks };
}

const WORKING_KINDS: readonly number[] = [
  CallKind.Init,
  CallKind.Finalize,
  CallKind.File,
  CallKind.CommunicatorCreation,
];

export const DEADLOCK_ADVICE =
  "Either records are missing, or the program relies on sends or collectives that return early: " +
  "try a larger --eager-limit, or a linear --algorithm.";

const overshootOf = ({ plainTicks, sources }: Calibration): number => plainTicks / sources.span.ticks - 1;

export function calibrate(sources: Sources, recorded: Recorded): Calibration {
  const script = compileScript(sources);
  let calibration = calibrateOn(sources, script, recorded);
  // Ranks that share a link each see only a part of its bandwidth.
  for (let round = 0; round < REFINEMENTS && recorded.source === "estimated" && !recorded.isOneNode; round++) {
    const overshoot = overshootOf(calibration);
    if (!(overshoot > OVERSHOOT)) break;
    const { network } = calibration.recorded;
    const bandwidth = network.bandwidth * (1 + 4 * overshoot);
    const raised = calibrateOn(sources, script, { ...recorded, network: { ...network, bandwidth } });
    const isCloser = Math.abs(overshootOf(raised)) < overshoot;
    (isCloser ? calibration : raised).work.own.release();
    if (!isCloser) break;
    calibration = raised;
  }
  return calibration;
}

import type { Run } from "@rankscope/core";
import { streamWorkOf, sum } from "@rankscope/core/internal";
import { deviceAccountOf, IDLE_CAUSES, type TimeBreakdown, TimeClass } from "@rankscope/metrics/internal";
import type { Basis, Phase } from "./basis.js";

/** What is changed of a sheet of the ledger. */
type Sheet = Readonly<Record<"seconds" | "unweighted" | "waited", Float64Array>> & { idleDevices: number };

/** The causes of a device's idling that the hosts' time shows as computation. */
const WHILE_COMPUTING = IDLE_CAUSES.map((cause) => !/MPI|file|synchronising|queued|measurement/.test(cause));

/** Seconds: of kernels while a host waits for them, and of a host's computing while its device idles or only communicates. */
type Overlap = readonly [kernels: number, idle: number, communicating: number];

async function overlapIn(run: Run, stretch?: readonly [number, number]): Promise<{ overlap: Overlap; top: number }> {
  const { meanwhile, awaited, idle, computing } = await deviceAccountOf(run, stretch);
  const kernels = [...awaited].filter(([region]) => streamWorkOf(run.definitions.regions[region]) === "kernel");
  return {
    overlap: [
      sum([...meanwhile.values()].map(({ busy, communicating }) => busy - communicating)),
      sum(idle.ticks.filter((_, cause) => WHILE_COMPUTING[cause]).map(sum)) / run.ticksPerSecond + computing.queued,
      computing.communicating,
    ],
    top: kernels.reduce((a, b) => (b[1] > a[1] ? b : a), [-1, 0])[0],
  };
}

/** Takes up to some seconds evenly from the call paths of a class, and returns how many those had. */
function take({ seconds, unweighted }: Sheet, { timeClass }: TimeBreakdown, from: number, wanted: number): number {
  const held = sum(seconds.filter((spent, callPath) => timeClass[callPath] === from && spent > 0));
  const share = Math.max(0, Math.min(1, wanted / held)) || 0;
  for (const callPath of seconds.keys()) {
    if (timeClass[callPath] !== from || seconds[callPath] <= 0) continue;
    seconds[callPath] *= 1 - share;
    unweighted[callPath] *= 1 - share;
  }
  return share * held;
}

/**
 * A rank with a device is judged by that. A host that waits while kernels run loses nothing, one that computes while
 * its device runs no kernel of the program's does, and a communication kernel that waits for another rank is that rank's waiting.
 */
export async function bookDevices(
  run: Run,
  breakdown: TimeBreakdown,
  { edges }: Basis,
  ledger: Record<Phase, Sheet>,
): Promise<void> {
  if (!run.trace || !run.definitions.locations.some(({ kind }) => kind === "device")) return;
  const { overlap: whole, top } = await overlapIn(run);
  const atEdge = async (from = 0, to = 0): Promise<Overlap> =>
    to > from ? (await overlapIn(run, [from, to])).overlap : [0, 0, 0];
  const [early, late] = [await atEdge(edges?.start, edges?.from), await atEdge(edges?.to, edges?.end)];
  const { region, length } = run.callTree;
  const kernelPath = Math.max(0, region.subarray(0, length).indexOf(top));
  const isCommunication = run.definitions.regions.map((one) => streamWorkOf(one) === "communication");

  const book = (sheet: Sheet, [kernels, idle, communicating]: Overlap): void => {
    sheet.idleDevices = take(sheet, breakdown, TimeClass.computation, idle);
    const moves = [[kernelPath, take(sheet, breakdown, TimeClass.deviceWait, kernels)]];
    let transferring = communicating;
    for (const [callPath, waited] of sheet.waited.entries()) {
      if (!(waited > 0 && isCommunication[region[callPath]])) continue;
      const blocked = take(sheet, breakdown, TimeClass.deviceWait, waited);
      const computed = take(sheet, breakdown, TimeClass.computation, waited - blocked);
      moves.push([callPath, blocked + computed]);
      transferring -= computed;
    }
    sheet.idleDevices += take(sheet, breakdown, TimeClass.computation, transferring);
    for (const [callPath, seconds] of moves) {
      sheet.seconds[callPath] += seconds;
      sheet.unweighted[callPath] += seconds;
    }
  };
  const steady = (at: number): number => whole[at] - early[at] - late[at];
  book(ledger["start-up"], early);
  book(ledger.shutdown, late);
  book(ledger.steady, [steady(0), steady(1), steady(2)]);
}

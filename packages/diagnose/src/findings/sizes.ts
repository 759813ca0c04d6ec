import { COMMUNICATION, type Run } from "@rankscope/core";
import { communicatorSize } from "@rankscope/core/internal";
import { ownBytes } from "@rankscope/ideal/internal";

/** A sample keeps the cost independent of the trace's size: some locations, and a few stretches of rows of each. */
const [LOCATIONS, STRETCHES, STRETCH_ROWS] = [8, 4, 1024];

function eachSampled(
  { first, end }: { first: ArrayLike<number>; end: ArrayLike<number> },
  visit: (row: number) => void,
): void {
  for (let location = 0; location < first.length; location += Math.ceil(first.length / LOCATIONS)) {
    const stride = Math.max(STRETCH_ROWS, Math.ceil((end[location] - first[location]) / STRETCHES));
    for (let start = first[location]; start < end[location]; start += stride)
      for (let row = start; row < Math.min(end[location], start + STRETCH_ROWS); row++) visit(row);
  }
}

/** The mean size of the messages that the calls at some call paths start or complete. For a collective, that for one partner. */
export async function meanBytes(run: Run, callPaths: ReadonlySet<number>): Promise<number | undefined> {
  if (!run.trace) return undefined;
  const communication = await run.get(COMMUNICATION);
  const { calls, sends, receives, collectives, rankOf } = communication;
  let [count, bytes] = [0, 0];
  const isAt = ({ call, completeCall }: typeof sends | typeof receives | typeof collectives, row: number): boolean =>
    [call.get(row), completeCall.get(row)].some((one) => one >= 0 && callPaths.has(calls.callPath.get(one)));
  const add = (size: number): void => {
    count++;
    bytes += size;
  };
  eachSampled(sends, (row) => isAt(sends, row) && add(sends.bytes.get(row)));
  eachSampled(
    receives,
    (row) => receives.send.get(row) >= 0 && isAt(receives, row) && add(sends.bytes.get(receives.send.get(row))),
  );
  eachSampled(collectives, (row) => {
    const communicator = run.definitions.communicators[collectives.communicator.get(row)];
    if (!communicator || !isAt(collectives, row)) return;
    const size = ownBytes(communication, row, rankOf[collectives.locationOf(row)], communicatorSize(communicator));
    if (size > 0) add(size);
  });
  return count > 0 ? bytes / count : undefined;
}

import {
  type Communication,
  formatCallPath,
  formatCount,
  formatRanks,
  formatSeconds,
  InputError,
  type Run,
} from "@rankscope/core";

const NAMED_CALLS = 4;

function partnersOf({ sends, receives }: Communication, location: number, call: number): string {
  const parts = (
    [
      ["to", sends],
      ["from", receives],
    ] as const
  ).flatMap(([word, table]) => {
    const peers = new Set<number>();
    for (let row = table.first[location]; row < table.end[location]; row++) {
      if (table.completeCall.get(row) === call && table.peer.get(row) >= 0) peers.add(table.peer.get(row));
    }
    return peers.size > 0 ? [` ${word} ${formatRanks([...peers])}`] : [];
  });
  return parts.join(" and");
}

/** Names the calls that wait for each other, earliest first. */
export function stuckError(
  run: Run,
  communication: Communication,
  stuck: readonly number[],
  advice = "No real run can do that, so records are missing or out of order. Record the run again.",
): InputError {
  const { calls, rankOf, start } = communication;
  const named = stuck
    .toSorted((a, b) => calls.enter.get(a) - calls.enter.get(b))
    .slice(0, NAMED_CALLS)
    .map((call) => {
      const location = calls.locationOf(call);
      const path = formatCallPath(run.callTree.names(calls.callPath.get(call), run.definitions.regions));
      const time = formatSeconds((calls.enter.get(call) - start) / run.ticksPerSecond);
      return `rank ${rankOf[location]} in ${path}${partnersOf(communication, location, call)} at ${time}`;
    });
  if (stuck.length > named.length) named.push(`${formatCount(stuck.length - named.length)} more`);
  return new InputError(
    `${run.path}: cannot be replayed, because these operations are stuck waiting for each other: ` +
      `${named.join("; ")}. ${advice}`,
  );
}

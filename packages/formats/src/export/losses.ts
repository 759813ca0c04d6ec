import { CANCELLED, formatPercent, formatRanks, formatSeconds, plural, type Run, type Warning } from "@rankscope/core";
import { formatList, LACKS_CONTEXT } from "@rankscope/core/internal";
import type { Cut } from "./cut.js";
import { CUT_WITHIN } from "./kept.js";

/** With more of a window's time in calls that lost their partners, its replay would differ from the whole run's. */
const NEGLIGIBLE_SHARE = 0.02;

interface Losses {
  readonly messages: number;
  readonly collectives: number;
  /** Of the selected time, what the calls take that these belong to. */
  readonly share: number;
}

/** The operations that the selection holds one end of, and that the cut drops. */
function lossesOf(cut: Cut): Losses {
  const { communication, scope } = cut;
  const { calls, sends, receives, collectives, rankOf, start, end } = communication;
  const lost = { messages: 0, collectives: 0 };
  let lostTicks = 0;
  for (const [location, rank] of rankOf.entries()) {
    if (scope.ranks[rank] === 0) continue;
    const lone = new Set<number>();
    const ticksIn = (call: number): number =>
      call < 0 ? 0 : scope.clip(rank, calls.callPath.get(call), calls.enter.get(call), calls.leave.get(call));
    const [first, stop] = cut.callsInWindow(location);
    const isOutside = (call: number): boolean =>
      call < 0 || (calls.locationOf(call) === location && (call < first || call >= stop));
    const count = (table: typeof sends | typeof receives | typeof collectives, isDropped: (row: number) => boolean) => {
      let dropped = 0;
      for (let row = table.first[location]; row < table.end[location]; row++) {
        const started = table.call.get(row);
        const completed = table.completeCall.get(row);
        if ((isOutside(started) && isOutside(completed)) || !isDropped(row)) continue;
        const selected = [started, completed].filter(ticksIn);
        for (const call of selected) lone.add(call);
        if (selected.length > 0) dropped++;
      }
      return dropped;
    };
    lost.messages += count(sends, (row) => sends.peer.get(row) !== CANCELLED && !cut.keepsSend(row));
    lost.messages += count(receives, (row) => receives.peer.get(row) !== CANCELLED && !cut.keepsReceive(row));
    lost.collectives += count(collectives, (row) => !cut.keepsCollective(row));
    for (const call of lone) lostTicks += ticksIn(call);
  }
  const { window } = scope;
  const ticks = scope.ranks.reduce(
    (sum, isSelected, rank) =>
      sum +
      isSelected * Math.max(0, Math.min(end, window?.to[rank] ?? end) - Math.max(start, window?.from[rank] ?? start)),
    0,
  );
  return { ...lost, share: Math.min(1, lostTicks / ticks || 0) };
}

/** What a written part must tell whoever opens it. Undefined if the selection takes nothing more away. */
export function partWarning({ selection, metadata }: Run, cut: Cut, ranks: readonly number[]): Warning | undefined {
  const { from, to, steps, within } = selection;
  const hasAllRanks = ranks.length === cut.scope.ranks.length;
  const limits = [
    hasAllRanks ? "" : formatRanks([...ranks]),
    steps && `steps ${steps[0]} to ${steps[1]}`,
    from !== undefined && `from ${formatSeconds(from)}`,
    to !== undefined && `up to ${formatSeconds(to)}`,
    within !== metadata[CUT_WITHIN] && within !== undefined && `inside ${within}`,
  ].filter(Boolean);
  if (limits.length === 0) return undefined;
  const { messages, collectives, share } = lossesOf(cut);
  const dropped = [
    messages > 0 ? [`${messages.toLocaleString("en-US")} of its sends and receives`] : [],
    collectives > 0 ? [plural(collectives, "collective call")] : [],
  ].flat();
  const lacksContext = within !== undefined || (hasAllRanks ? share > NEGLIGIBLE_SHARE : dropped.length > 0);
  const sentences = [
    `This trace is a part of a run: ${limits.join(", ")}.`,
    dropped.length > 0 &&
      `It lacks the partners of ${formatList(dropped)}, which take ${formatPercent(share)} of its time, so ` +
        "messages and waiting are lower bounds.",
    lacksContext &&
      "It cannot tell what causes the waiting, or what a fix would gain: narrow the original run for that.",
  ];
  return {
    code: lacksContext ? LACKS_CONTEXT : "partial-trace",
    message: sentences.filter(Boolean).join(" "),
    ...((lacksContext || dropped.length > 0) && { blind: true }),
  };
}

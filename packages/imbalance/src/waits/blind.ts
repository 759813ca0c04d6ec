import { CallKind, type Communication, formatPercent, type Region, type Run } from "@rankscope/core";
import { BLOCK_ROWS, callKindOf, formatList, ROW_MASK } from "@rankscope/core/internal";
import { byCallPath, Dependence, type Dependences } from "@rankscope/engine";

const WARNING_SHARE = 0.05;
const BLOCKING_KINDS: readonly number[] = [
  CallKind.Send,
  CallKind.Ssend,
  CallKind.Recv,
  CallKind.Sendrecv,
  CallKind.Wait,
  CallKind.Test,
  CallKind.Probe,
  CallKind.Collective,
  CallKind.NeighborCollective,
  CallKind.CommunicatorCreation,
];
const BLOCKING_FILE_OR_WINDOW =
  /_all(_end)?$|_ordered|file_(open|close|sync|set_view)|win_(fence|start|complete|wait|create|allocate|free)/i;

function mayBlock(region: Region): boolean {
  const kind = callKindOf(region);
  return kind === CallKind.File || kind === CallKind.OneSided
    ? BLOCKING_FILE_OR_WINDOW.test(region.name)
    : BLOCKING_KINDS.includes(kind);
}

/** By call path: 1 if it may block. */
export const blockingOf = (run: Run): Uint8Array => byCallPath(run, 0, (region) => Number(mayBlock(region)));

/** For one block of calls. */
const isExplained = new Uint8Array(BLOCK_ROWS);

/** Marks the calls of a block that have a known partner. Returns the first row that is of a later call. */
function markExplained(rows: Dependences["rows"], start: number, endRow: number, block: number): number {
  let row = start;
  while (row < endRow) {
    const [call, kind] = [rows.call.page(row), rows.kind.page(row)];
    for (let at = row & ROW_MASK; at < call.length; at++, row++) {
      if (call[at] >= block + BLOCK_ROWS) return row;
      if (kind[at] !== Dependence.Unknown) isExplained[call[at] - block] = 1;
    }
  }
  return row;
}

function addUnexplained({ calls }: Communication, blocking: Uint8Array, block: number, ticks: Float64Array): void {
  const callPath = calls.callPath.page(block);
  for (let at = 0; at < callPath.length; at++) {
    if (blocking[callPath[at]] > isExplained[at])
      ticks[callPath[at]] += calls.leave.get(block + at) - calls.enter.get(block + at);
  }
  isExplained.fill(0, 0, callPath.length);
}

/** Adds, by call path, a location's time in calls that may have waited, but whose records do not say for whom. */
export function addBlindTicks(
  communication: Communication,
  rows: Dependences["rows"],
  blocking: Uint8Array,
  location: number,
  ticks: Float64Array,
): void {
  let row = rows.first[location];
  for (const block of communication.calls.blocksOf(location)) {
    row = markExplained(rows, row, rows.end[location], block);
    addUnexplained(communication, blocking, block, ticks);
  }
}

export function warnOfBlindTime(run: Run, blindTicks: Float64Array, runTicks: number): void {
  const { callTree, definitions } = run;
  const byRegion = new Map<number, number>();
  for (const [node, ticks] of blindTicks.entries()) {
    if (ticks > 0) byRegion.set(callTree.region[node], (byRegion.get(callTree.region[node]) ?? 0) + ticks);
  }
  const total = blindTicks.reduce((sum, ticks) => sum + ticks, 0);
  const share = Math.min(1, total / (runTicks * definitions.ranks));
  if (!(share > WARNING_SHARE)) return;
  const largest = [...byRegion].filter(([, ticks]) => ticks > total / 20).sort((a, b) => b[1] - a[1]);
  const names = largest.slice(0, 4).map(([region]) => definitions.regions[region].name);
  run.warn({
    code: "unanalysed-calls",
    message: `${formatPercent(share)} of the run is in calls whose waiting cannot be told from this trace (${formatList(names)}), so waiting is a lower bound.`,
    blind: true,
  });
}

import { CallKind, type Communication, formatPercent, type Region, type Run } from "@rankscope/core";
import { callKindOf, formatList, ROW_MASK } from "@rankscope/core/internal";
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

/** Adds, by call path, a location's time in calls that may have waited, but whose records do not say for whom. */
export function addBlindTicks(
  { calls }: Communication,
  rows: Dependences["rows"],
  blocking: Uint8Array,
  location: number,
  ticks: Float64Array,
): void {
  const endRow = rows.end[location];
  let row = rows.first[location];
  let owners: Int32Array = new Int32Array(0);
  let kinds: Uint8Array = new Uint8Array(0);
  let place = 0;
  for (let first = calls.first[location]; first < calls.end[location]; first += ROW_MASK + 1) {
    const callPath = calls.callPath.page(first);
    for (let at = 0, call = first; at < callPath.length; at++, call++) {
      if (blocking[callPath[at]] === 0) continue;
      let isExplained = false;
      for (; !isExplained && row < endRow; row++, place++) {
        if (place === owners.length) {
          owners = rows.call.page(row);
          kinds = rows.kind.page(row);
          place = 0;
        }
        if (owners[place] > call) break;
        isExplained = owners[place] === call && kinds[place] !== Dependence.Unknown;
      }
      if (!isExplained) ticks[callPath[at]] += calls.leave.get(call) - calls.enter.get(call);
    }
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

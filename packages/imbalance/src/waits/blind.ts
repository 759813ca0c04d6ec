import { CallKind, formatPercent, type Region, type Run } from "@rankscope/core";
import { callKindOf, formatList } from "@rankscope/core/internal";
import { byCallPath } from "@rankscope/engine";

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

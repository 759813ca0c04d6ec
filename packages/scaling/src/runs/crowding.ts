import { formatPercent, InputError, type Run, type Warning } from "@rankscope/core";
import { crowdingOf } from "@rankscope/core/internal";

/** With this share of their time spent waiting for a core, ranks show the node's load and not the program. */
const STARVED = 0.2;

/** Says so if most ranks were long kept off their cores, as by other jobs. */
function starvationOf({ definitions: { rankProperties } }: Run): string | undefined {
  const { mainQueuedSeconds = [], mainWallSeconds = [] } = rankProperties ?? {};
  const shares = Float64Array.from(
    mainQueuedSeconds,
    (queued, rank) => Number(queued) / Number(mainWallSeconds[rank]) || 0,
  );
  const share = shares.sort()[(shares.length - 1) >> 1];
  return share >= STARVED
    ? `its ranks waited for a core for ${formatPercent(Math.min(1, share))} of the time`
    : undefined;
}

/** Ranks that take turns on a core wait for the scheduler, which says nothing about how a program scales. */
export function uncrowded(runs: readonly Run[]): { kept: boolean[]; leftOut?: Warning } {
  const crowds = runs.map((run) => crowdingOf(run)?.clause ?? starvationOf(run));
  const reasons = crowds.flatMap((crowd, at) => (crowd ? [`${runs[at].path} is left out, because ${crowd}.`] : []));
  const advice = "Record with a core for each thread, on nodes of your own.";
  if (reasons.length === runs.length) throw new InputError(`Nothing can be predicted. ${reasons.join(" ")} ${advice}`);
  return {
    kept: crowds.map((crowd) => !crowd),
    leftOut: reasons.length > 0 ? { code: "shared-cores", message: `${reasons.join(" ")} ${advice}` } : undefined,
  };
}

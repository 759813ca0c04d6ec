import {
  COMMUNICATION,
  type Communication,
  formatRanks,
  formatSeconds,
  type Outcome,
  type Run,
  SCOPE,
  type Table,
  table,
} from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { instanceOf } from "../findings/wording.js";
import { type Ending, findEndings } from "./endings.js";
import { hangFinding } from "./finding.js";
import { type Group, groupEndings } from "./groups.js";
import { PartnerFinder } from "./partners.js";

/** A call that was cut off is stuck if it had taken twice as long as ever before, and this much of the run or 1 s. */
const STUCK_SHARE = 0.02;

/** A job that is stopped while it works has ranks in MPI too. It shows only where the trace runs on to the stop. */
function wasStillWorking(run: Run, { calls, start, end }: Communication, blocked: readonly Ending[]): boolean {
  const least = Math.min(run.ticksPerSecond, STUCK_SHARE * (end - start));
  return blocked.every(({ location, call }) => {
    let usual = least;
    for (let row = calls.first[location]; row < call; row++) {
      if (calls.callPath.get(row) !== calls.callPath.get(call)) continue;
      usual = Math.max(usual, 2 * (calls.leave.get(row) - calls.enter.get(row)));
    }
    const [enter, leave] = [calls.enter.get(call), calls.leave.get(call)];
    const isKnown = leave > enter && leave - enter > end - leave;
    return isKnown && leave - enter < usual;
  });
}

function endingsTable(run: Run, groups: readonly Group[], end: number): Table {
  const rows = groups.map(({ ranks, state, callPath, partners, since }) => ({
    ranks,
    state,
    callPath: callPath.length > 0 ? callPath : null,
    ...(partners?.ranks.length && { waitingFor: partners.ranks, inferred: partners.isInferred }),
    ...(state === "blocked" && end > since && { blockedSeconds: (end - since) / run.ticksPerSecond }),
  }));
  const columns = {
    ranks: "ranks",
    state: "text",
    callPath: "callPath",
    waitingFor: "ranks",
    inferred: { unit: "text", detail: true },
    blockedSeconds: { unit: "seconds", label: "At least" },
  } as const;
  const note = rows.some(({ inferred }) => inferred)
    ? "Some partners are recorded only when a call returns, so they were told from earlier calls."
    : undefined;
  return table("endings", "Where each rank's events end", columns, rows, { note });
}

/** Says which ranks were blocked in which call when the trace ended, and whom they were waiting for. */
export async function hangReport(run: Run): Promise<Outcome> {
  const [communication, extents, scope] = await Promise.all([run.get(COMMUNICATION), run.get(EXTENTS), run.get(SCOPE)]);
  const { start, end } = communication;
  const endings = findEndings(run, communication, extents);
  const blocked = endings.filter(({ state }) => state === "blocked");
  if (blocked.length === 0) return { verdict: "No rank's events end in a call that blocks.", tables: [] };

  const finder = new PartnerFinder(run, communication, endings);
  const partners = endings.map((ending) => (ending.state === "blocked" ? finder.partnersOf(ending) : undefined));
  const groups = groupEndings(endings, partners, communication);
  const shown = groups.filter(({ ranks }) => ranks.some((rank) => scope.ranks[rank] === 1));
  const tables = [endingsTable(run, shown, end)];
  const when = `The trace ends after ${formatSeconds((end - start) / run.ticksPerSecond)}`;
  const who = formatRanks(blocked.map(({ rank }) => rank));
  if (wasStillWorking(run, communication, blocked)) {
    return { verdict: `${when} with ${who} in MPI, but not for long: the job was stopped while it worked.`, tables };
  }
  const first = groups.reduce((time, { state, since }) => (state === "blocked" ? Math.min(time, since) : time), end);
  const finding = {
    id: "hang",
    ...hangFinding(groups, partners, blocked.map((ending) => finder.strayMessage(ending)).find(Boolean)),
    // A run that never ends is lost as a whole.
    seconds: (endings.length * (end - start)) / run.ticksPerSecond,
    instance: instanceOf(run, communication, first, end),
  };
  return { verdict: `${when} with ${who} blocked.`, tables, findings: [finding] };
}

import { type Table, table } from "@rankscope/core";
import { formatList } from "@rankscope/core/internal";
import { criticalPathProfile } from "@rankscope/engine";
import { delayCostsOf, Payer } from "./delay.js";
import { type Diagnosis, judge } from "./diagnosis.js";
import { loadOver } from "./loads.js";

/** Regions below this share of the computation are left out of the table of imbalance. */
const MIN_REGION_SHARE = 0.001;

export function causesTable({ run, costs, totals, names }: Diagnosis): Table {
  const delays = delayCostsOf(run, costs);
  const pathNames = new Map([...new Set(delays.map(({ callPath }) => callPath))].map((id) => [id, names(id)]));
  const [waiting, servers] = [totals.ticks / run.ticksPerSecond, costs.serverTicks / run.ticksPerSecond];
  const rest = delays.reduce((left, cost) => left - cost.directSeconds - cost.indirectSeconds, waiting - servers);
  const rows = [
    ...delays.map((cost) => ({ ...cost, callPath: pathNames.get(cost.callPath) })),
    { callPath: ["(idle servers)"], rank: null, directSeconds: servers, indirectSeconds: 0 },
    { callPath: ["(unattributed)"], rank: null, directSeconds: rest > waiting * 1e-9 ? rest : 0, indirectSeconds: 0 },
  ];
  return table(
    "causes",
    "Waiting by its cause",
    { callPath: "callPath", rank: "rank", directSeconds: "seconds", indirectSeconds: "seconds" },
    rows
      .filter((row) => row.directSeconds + row.indirectSeconds > 0)
      .sort((a, b) => b.directSeconds + b.indirectSeconds - a.directSeconds - a.indirectSeconds),
    { topRows: 8, note: "Indirect is the further waiting that the direct waiting led to." },
  );
}

export async function criticalPathTables({ run, totals, selected: loads, names }: Diagnosis): Promise<Table[]> {
  const profile = await criticalPathProfile(run);
  const byRank = Array.from({ length: profile.length }, (_, row) => ({
    node: profile.first[row],
    rank: profile.second[row],
    seconds: profile.sums[row] / run.ticksPerSecond,
  }));
  const onPath = new Map<number, number>();
  for (const { node, seconds } of byRank) onPath.set(node, (onPath.get(node) ?? 0) + seconds);
  const work = loads.total.slice();
  for (const { callPath, ticks } of totals.symptoms)
    work[callPath] = Math.max(0, work[callPath] - ticks / run.ticksPerSecond);
  const rows = [...onPath].map(([node, seconds]) => ({
    callPath: names(node),
    seconds,
    imbalanceSeconds: Math.max(0, seconds - work[node] / Math.max(loads.ranks.length, loads.threads[node])),
  }));
  const longestFirst = (a: { seconds: number }, b: { seconds: number }): number => b.seconds - a.seconds;
  return [
    table(
      "criticalPath",
      "Critical path",
      { callPath: "callPath", seconds: "seconds", imbalanceSeconds: "seconds" },
      rows.sort(longestFirst),
      { topRows: 6 },
    ),
    table(
      "criticalPathRanks",
      "Critical path by rank",
      { callPath: "callPath", rank: "rank", seconds: "seconds" },
      byRank.sort(longestFirst).map(({ node, ...row }) => ({ callPath: names(node), ...row })),
      { detail: true },
    ),
  ];
}

export function chainsTable({ run, chains, names }: Diagnosis): Table {
  return table(
    "chains",
    "Chains of ranks that hold each other up",
    {
      callPath: "callPath",
      kind: "text",
      ranks: "ranks",
      seconds: "seconds",
      times: { unit: "count", detail: true },
      secondsPerRank: { unit: "seconds", label: "Per rank" },
    },
    chains.map(({ callPath, ticks, linkTicks, ...chain }) => ({
      ...chain,
      callPath: names(callPath),
      seconds: ticks / run.ticksPerSecond,
      secondsPerRank: linkTicks / run.ticksPerSecond,
    })),
    { topRows: 4, detail: chains.length === 0 },
  );
}

export function imbalanceTable(diagnosis: Diagnosis): Table {
  const { run, loads, names, causes, groups } = diagnosis;
  const { nodes, nodeOfRank } = run.definitions.system;
  const computing = loads.computing();
  const least = MIN_REGION_SHARE * computing.reduce((sum, node) => sum + loads.total[node], 0);
  const rows = computing
    .filter((node) => loads.total[node] >= least)
    .flatMap((node) => {
      const seconds = loads.byRank([node]);
      const cause = causes.find(({ callPath, payer }) => callPath === node && payer !== Payer.OtherGroup);
      return groups.flatMap(({ name, ranks }) => {
        const { mean, max, standouts } = loadOver(seconds, ranks);
        if (max === 0) return [];
        const standsOut = max > mean * 1.05;
        const hosts = new Set(
          standsOut && nodes.length > 1 ? standouts.flatMap((rank) => nodes[nodeOfRank[rank]] ?? []) : [],
        );
        return {
          callPath: names(node),
          group: name,
          meanSeconds: mean,
          maxSeconds: max,
          maxOverMean: max / mean,
          ranks: standsOut ? standouts : [],
          nodes: formatList([...hosts]),
          trend: cause && ranks.some((rank) => cause.byRank.has(rank)) ? judge(diagnosis, cause, [node]).trend : null,
        };
      });
    });
  const detail = { unit: "text", detail: true } as const;
  return table(
    "imbalance",
    "Imbalance by region",
    {
      callPath: "callPath",
      group: { ...detail, detail: groups.length === 1 },
      meanSeconds: "seconds",
      maxSeconds: { unit: "seconds", detail: true },
      maxOverMean: { unit: "ratio", label: "Max/mean" },
      ranks: "ranks",
      nodes: detail,
      trend: "text",
    },
    rows.sort((a, b) => b.maxSeconds - b.meanSeconds - (a.maxSeconds - a.meanSeconds)),
    { topRows: 5 },
  );
}

export function longestWaitsTable({ run, totals, names, waits, communication }: Diagnosis): Table {
  const { calls, rankOf, start } = communication;
  return table(
    "longestWaits",
    "The longest single wait of each call path",
    {
      callPath: "callPath",
      seconds: "seconds",
      rank: "rank",
      lateRank: { unit: "rank", label: "Waits for" },
      startSeconds: { unit: "seconds", label: "At" },
    },
    totals.symptoms
      .toSorted((a, b) => b.longestTicks - a.longestTicks)
      .map(({ callPath, longest, longestTicks }) => ({
        callPath: names(callPath),
        seconds: longestTicks / run.ticksPerSecond,
        rank: rankOf[waits.locationOf(longest)],
        lateRank: rankOf[calls.locationOf(waits.cause.get(longest))],
        startSeconds: (waits.start.get(longest) - start) / run.ticksPerSecond,
      })),
    { topRows: 3 },
  );
}

/** Empty for a run of one program. */
export function groupsTables({ run, groups, costs: { betweenGroups } }: Diagnosis): Table[] {
  if (groups.length < 2) return [];
  const rows = groups.map(({ name, ranks, isServer, isRole, ticks, waitTicks }, group) => {
    const awaited = [...betweenGroups.first.subarray(0, betweenGroups.length).keys()].filter(
      (row) => betweenGroups.first[row] === group,
    );
    const [most] = awaited.sort((a, b) => betweenGroups.sums[b] - betweenGroups.sums[a]);
    return {
      group: name,
      ranks,
      role: isServer ? "idle server" : isRole ? "role" : "program",
      waitFraction: waitTicks / ticks,
      waitsFor: groups[betweenGroups.second[most]]?.name,
      seconds: betweenGroups.sums[most] / run.ticksPerSecond,
    };
  });
  return [
    table(
      "groups",
      groups[0].isRole ? "Roles" : "Programs",
      {
        group: "text",
        ranks: "ranks",
        role: "text",
        waitFraction: { unit: "fraction", label: "Waiting" },
        waitsFor: "text",
        seconds: "seconds",
      },
      rows,
    ),
  ];
}

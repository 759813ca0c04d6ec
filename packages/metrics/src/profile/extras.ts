import { ROOT, type Run, SCOPE, type Table, table } from "@rankscope/core";
import { CALL_SITES, regionNameAt, USER_EVENTS } from "@rankscope/core/internal";

async function callSitesTable(run: Run): Promise<Table> {
  const [sites, scope] = await Promise.all([run.get(CALL_SITES), run.get(SCOPE)]);
  const rows = sites
    .filter(({ callPath }) => scope.callPaths?.[callPath] !== 0)
    .map((site) => {
      const caller = run.callTree.parent[site.callPath];
      return {
        ...site,
        region: run.definitions.regions[site.region].name,
        caller: caller > ROOT ? regionNameAt(run, caller) : null,
      };
    });
  return table(
    "callSites",
    "MPI call sites",
    {
      region: "text",
      caller: "text",
      source: "text",
      calls: "count",
      seconds: { unit: "seconds", label: "Time" },
      maxSeconds: { unit: "seconds", label: "Longest" },
      bytes: "bytes",
      ranks: { unit: "ranks", detail: true },
    },
    rows,
    { note: run.selection.ranks && "Call sites are summed over all ranks, whatever --ranks says." },
  );
}

async function userEventsTable(run: Run): Promise<Table> {
  const [events, scope] = await Promise.all([run.get(USER_EVENTS), run.get(SCOPE)]);
  const totals = events.names.map((event) => ({
    event,
    count: 0,
    sum: 0,
    squares: 0,
    min: Number.POSITIVE_INFINITY,
    max: Number.NEGATIVE_INFINITY,
  }));
  for (const [row, count] of events.count.entries()) {
    if (!(count > 0) || scope.ranks[run.definitions.locations[events.location[row]].rank] === 0) continue;
    const total = totals[events.event[row]];
    total.count += count;
    total.sum += count * events.mean[row];
    total.squares += events.sumOfSquares[row];
    total.min = Math.min(total.min, events.min[row]);
    total.max = Math.max(total.max, events.max[row]);
  }
  const rows = totals
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count)
    .map((total) => {
      const mean = total.sum / total.count;
      return { ...total, mean, deviation: Math.sqrt(Math.max(0, total.squares / total.count - mean ** 2)) };
    });
  const columns = {
    event: "text",
    count: "count",
    min: "number",
    mean: "number",
    max: "number",
    deviation: "number",
  } as const;
  return table("userEvents", "User events", columns, rows, { topRows: 5, detail: rows.length === 0 });
}

/** The tables of what only some profiles hold. */
export async function extraTables(run: Run): Promise<Table[]> {
  return [
    ...(run.has(CALL_SITES) ? [await callSitesTable(run)] : []),
    ...(run.has(USER_EVENTS) ? [await userEventsTable(run)] : []),
  ];
}

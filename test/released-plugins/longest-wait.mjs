// longest-wait.mjs
export default ({ z, table, seconds, formatSeconds, COMMUNICATION, WAIT_STATES, SCOPE }) => {
  async function run([run], { above }) {
    const { calls, rankOf } = await run.get(COMMUNICATION);
    const waits = await run.get(WAIT_STATES);
    const scope = await run.get(SCOPE); // what --from, --to, --ranks and --within select
    const longest = new Float64Array(run.definitions.ranks);
    for (const [location, rank] of rankOf.entries()) {
      for (let row = waits.first[location]; row < waits.end[location]; row++) {
        const start = waits.start.get(row);
        const ticks = scope.clip(rank, calls.callPath.get(waits.call.get(row)), start, start + waits.ticks.get(row));
        longest[rank] = Math.max(longest[rank], ticks / run.ticksPerSecond);
      }
    }
    const rows = Array.from(longest, (seconds, rank) => ({ rank, seconds })).filter(({ rank }) => scope.ranks[rank]);
    const [worst] = rows.sort((a, b) => b.seconds - a.seconds);
    const title = `Rank ${worst.rank} once waited for ${formatSeconds(worst.seconds)}.`;
    const finding = { id: "long-wait", title, advice: "Look at it in the viewer.", seconds: worst.seconds };
    const chart = { kind: "bar", table: "longest", category: "rank", values: ["seconds"] };
    return {
      tables: [table("longest", "Longest wait", { rank: "rank", seconds: "seconds" }, rows)],
      charts: [{ name: "longest", title: "Longest wait by rank", ...chart }],
      findings: worst.seconds > above ? [finding] : [],
    };
  }
  const options = z.object({ above: seconds().default(0.001).describe("a longer wait is a finding") });
  const analysis = { name: "longest-wait", description: "each rank's longest single wait", requires: "trace" };
  return { name: "my-checks", analyses: [{ ...analysis, needs: [WAIT_STATES], options, run }] };
};

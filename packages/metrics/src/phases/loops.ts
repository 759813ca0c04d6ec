import { callPathNamer, LOOPS, ROOT, type Run, type Table, table } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";

/** The nest of loops, and the extra work that recurs in them. Both are of the whole run. */
export async function loopTables(run: Run): Promise<Table[]> {
  const [{ all, chosen }, { start, end }] = await Promise.all([run.get(LOOPS), run.get(EXTENTS)]);
  const namesOf = callPathNamer(run);
  const rows = all.map(({ name, callPath, depth, count, ticks, every }, index) => ({
    loop: index + 1,
    depth,
    iterations: count,
    every,
    seconds: (ticks * run.definitions.ranks) / run.ticksPerSecond,
    iterationSeconds: ticks / count / run.ticksPerSecond,
    fraction: ticks / (end - start),
    marker: name,
    callPath: callPath === ROOT ? null : namesOf(callPath),
    steps: index === chosen,
  }));
  const [loops, recurring] = [rows.filter(({ every }) => !every), rows.filter(({ every }) => every)];
  const marker = { unit: "text", label: "Marked by" } as const;
  const steps = { unit: "text", label: "Steps" } as const;
  return [
    table(
      "loops",
      "Loops",
      {
        loop: "count",
        depth: "count",
        iterations: "count",
        seconds: { unit: "seconds", detail: true },
        iterationSeconds: { unit: "seconds", label: "Each" },
        fraction: { unit: "fraction", label: "Share" },
        steps,
        marker,
        callPath: { unit: "callPath", label: "In or above", detail: loops.every(({ callPath }) => !callPath) },
      },
      loops,
      {
        detail: loops.length === 0,
        note: "Loops are inferred from the calls that repeat. --loop N takes another one's iterations as the steps.",
      },
    ),
    table(
      "recurring",
      "Work done once in several iterations",
      { loop: "count", every: "count", iterations: { unit: "count", label: "Times" }, steps, marker },
      recurring,
      { detail: recurring.length === 0 },
    ),
  ];
}

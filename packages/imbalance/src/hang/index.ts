import { COMMUNICATION, defineAnalysis, type Outcome, type Run } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";

async function endsInMpi(run: Run): Promise<boolean> {
  const { regions } = run.definitions;
  return (await run.get(EXTENTS)).locations.some(
    ({ damage, unfinished }) => !damage && unfinished.some((region) => regions[region].paradigm === "mpi"),
  );
}

const report = async (run: Run): Promise<Outcome> => (await import("./report.js")).hangReport(run);

export const hang = defineAnalysis({
  name: "hang",
  description: "where a run that did not finish was blocked, and by whom",
  examples: ["killed-run/", "RUN --format json"],
  requires: "trace",
  needs: [COMMUNICATION],
  run: async ([run], _, { isSummary }) => (isSummary && !(await endsInMpi(run)) ? { tables: [] } : report(run)),
});

/** Another analysis' outcome, with the report of a hang in front if there was one. */
export async function withHang(run: Run, outcome: Outcome): Promise<Outcome> {
  if (!(await endsInMpi(run))) return outcome;
  const { tables, findings = [] } = await report(run);
  return { ...outcome, tables: [...outcome.tables, ...tables], findings: [...findings, ...(outcome.findings ?? [])] };
}

import { type Finding, type Run, STEPS } from "@rankscope/core";
import { EXTENTS, steadyPart } from "@rankscope/core/internal";

/** The findings of a part of a run. `whole` is what their shares are of, as in "31% of the run". */
export type FindingsOf = (run: Run, whole: string) => Promise<readonly Finding[]>;

const keyOf = ({ id, callPath = [] }: Finding): string => [id, ...callPath].join("\n");

/**
 * For `summary` and `--production-steps`: the findings of the steady steps, and after them those that only the whole
 * run has. `ofRun` are the whole run's own.
 */
export async function weighBySteps(
  run: Run,
  ofRun: readonly Finding[],
  findingsOf: FindingsOf,
): Promise<readonly Finding[]> {
  const { from, to, steps } = run.selection;
  const isProduction = run.settings.productionSteps !== undefined;
  const isWindow = from !== undefined || to !== undefined;
  const steady = run.trace && !isWindow && (!steps || isProduction) ? await steadyPart(run) : null;
  if (!steady) return ofRun;

  const inSteps = (await findingsOf(steady.run, "the time in the steps")).map((finding) => ({
    ...finding,
    seconds: finding.seconds && finding.seconds * steady.weight,
  }));
  const seen = new Set(inSteps.map(keyOf));
  const others = ofRun.filter((finding) => !seen.has(keyOf(finding)));
  if (isProduction || others.length === 0) return [...inSteps, ...others];

  const [loop, { start }] = await Promise.all([run.get(STEPS), run.get(EXTENTS)]);
  const loopStart = (loop?.boundaries ?? []).reduce((time, times) => Math.max(time, times?.[0] ?? time), start);
  const startUp = run.narrow({ to: (loopStart - start) / run.ticksPerSecond });
  const early = new Set((loopStart > start ? await findingsOf(startUp, "the start-up") : []).map(keyOf));
  return [
    ...inSteps,
    ...others.map((finding): Finding => {
      const part = early.has(keyOf(finding)) ? "start-up" : "shutdown";
      const where = early.has(keyOf(finding)) ? "It lies in the start-up" : "It lies outside the steps";
      return { ...finding, part, evidence: [...(finding.evidence ?? []), `${where}, so a longer job would dwarf it.`] };
    }),
  ];
}

import {
  formatCount,
  formatPercent,
  InputError,
  type Outcome,
  type Run,
  STEPS,
  table,
  type Warning,
} from "@rankscope/core";
import { minShareOf } from "@rankscope/core/internal";
import { difference } from "../statistics.js";
import { type Explanation, explain } from "./explain.js";
import { findUnmeasured, isCostOfMeasuring, measurementFinding, otherRecording } from "./measurement.js";
import type { Measures } from "./measures.js";
import { noiseOfRunTime } from "./noise.js";
import { Pairing } from "./pairing.js";
import { settingsTable } from "./settings.js";
import { measureSide, type Side } from "./side.js";
import { changeTables, sidesTable } from "./tables.js";
import { sameRunWarning, unfinishedRun } from "./trust.js";
import { findingsOf, isWithinNoise, type Judgement, repeatsToSettle, verdictOf } from "./wording.js";

export interface CompareOptions {
  readonly before?: number;
  readonly failAbove?: number;
}

function splitRuns(runs: readonly Run[], before = runs.length / 2): [Run[], Run[]] {
  if (!Number.isInteger(before)) {
    throw new InputError(
      `compare was given ${runs.length} runs, which make no two halves. Say with --before N how many come before the change.`,
    );
  }
  if (before >= runs.length)
    throw new InputError(`--before ${before} leaves none of the ${runs.length} runs for after the change.`);
  const sides: [Run[], Run[]] = [runs.slice(0, before), runs.slice(before)];
  for (const [first, ...repeats] of sides) {
    const odd = repeats.find((run) => run.definitions.ranks !== first.definitions.ranks);
    if (!odd) continue;
    throw new InputError(
      `${odd.path} has ${odd.definitions.ranks} ranks and ${first.path} has ${first.definitions.ranks}, so they are no repeats of one run. ` +
        'Give all runs before the change first, or use "rankscope profile" for a series of rank counts.',
    );
  }
  return sides;
}

async function measureSides(
  runs: readonly [Run[], Run[]],
  folded?: readonly string[],
): Promise<[Pairing, [Side, Side]]> {
  const pairing = new Pairing(...runs, new Set(folded));
  return [pairing, [await measureSide(runs[0], pairing), await measureSide(runs[1], pairing)]];
}

async function judge(pairing: Pairing, sides: readonly [Side, Side], { launch }: Explanation): Promise<Judgement> {
  const [before, after] = sides.map(({ mean }) => mean.seconds);
  const minShare = minShareOf(sides[0].runs[0]);
  const launchChange = launch.afterSeconds - launch.beforeSeconds;
  const isTelling = Math.abs(launchChange) >= minShare * before && launch.beforeSeconds < before;
  const change = difference(before, after);
  const own = isTelling
    ? { seconds: before - launch.beforeSeconds, change: change - launchChange }
    : { seconds: before, change };
  const withoutLaunch = (mean: Measures, side: Side): number =>
    mean.seconds -
    explain(pairing, [
      { ...side, mean },
      { ...side, mean },
    ]).launch.beforeSeconds;
  const ofProgram = await noiseOfRunTime(sides, withoutLaunch, change - launchChange);
  // A small change of the launch stays in the difference, and must not tip it over the noise.
  const ofLaunch = isTelling || ofProgram.seconds === 0 ? 0 : Math.max(0, Math.sign(change) * launchChange);
  const noise = { ...ofProgram, seconds: ofProgram.seconds + ofLaunch };
  return {
    sides,
    noise,
    own,
    launch: isTelling ? launch : undefined,
    leastTelling: minShare * own.seconds,
    least: Math.max(minShare * own.seconds, noise.seconds || 0),
  };
}

/** A run that makes fewer steps is quicker without being better. */
async function stepsWarning(runs: readonly Run[]): Promise<Warning | undefined> {
  const [{ selection, settings }] = runs;
  if (selection.steps || settings.productionSteps || !runs.every((run) => run.trace && run.has(STEPS)))
    return undefined;
  const [before = 0, after = 0] = (await Promise.all(runs.map((run) => run.get(STEPS)))).map((steps) => steps?.count);
  if (before === 0 || after === 0 || Math.abs(after - before) <= Math.max(1, before / 50)) return undefined;
  const message = `The run before has ${formatCount(before)} steps and the one after ${formatCount(after)}. --production-steps compares them as jobs of one length.`;
  return { code: "unlike-steps", message };
}

export async function compareRuns(runs: readonly Run[], { before, failAbove }: CompareOptions): Promise<Outcome> {
  const [earlier, later] = splitRuns(runs, before);
  const [pairing, sides] = await measureSides([earlier, later]);
  const [beforeSeconds, afterSeconds] = sides.map(({ mean }) => mean.seconds);
  if (!(beforeSeconds > 0))
    throw new InputError(`${earlier[0].path}: the selected part takes no time, so there is nothing to compare with.`);
  const change = difference(beforeSeconds, afterSeconds);
  const unmeasured = findUnmeasured(pairing, sides);
  const explanation = explain(
    ...(unmeasured ? await measureSides([earlier, later], unmeasured.names) : ([pairing, sides] as const)),
  );
  const judgement = await judge(pairing, sides, explanation);
  const { own, least, noise } = judgement;

  const costs = explanation.parts.filter(
    (part) => unmeasured && Math.abs(part.changeSeconds) >= least && isCostOfMeasuring(unmeasured, part),
  );
  const cause = explanation.parts.find(
    (part) => Math.abs(own.change) >= least && !part.launch && part.changeSeconds * own.change > 0,
  );
  const changed = findingsOf(
    explanation.basis,
    explanation.parts.filter((part) => !costs.includes(part)),
    judgement,
  );
  const measuring = unmeasured ? [measurementFinding(unmeasured, costs, sides[unmeasured.side].ranks)] : [];
  const isCostFirst = cause !== undefined && costs.includes(cause);

  const [unfinished, same, recording] = [await unfinishedRun(runs), sameRunWarning(sides), otherRecording(sides)];
  const isSame = same?.isAcrossSides && runs.length === 2;
  // A launch that happened to be quick must not hide the program's own loss.
  const loss = Math.max(change, own.change);
  const isRegression =
    failAbove !== undefined &&
    difference(failAbove * beforeSeconds, loss) > 0 &&
    own.change > 0 &&
    !isWithinNoise(judgement);
  const failure = unfinished
    ? `--fail-above cannot pass: ${unfinished}.`
    : isRegression &&
      `${loss > change ? "With an equally long start-up and shutdown of MPI, the" : "The"} run takes ${formatPercent(loss / beforeSeconds, 1)} more time, and --fail-above allows ${formatPercent(failAbove, 1)}.`;
  const verdict = verdictOf(judgement, isCostFirst ? "the cost of measuring, not the program" : cause?.part);
  return {
    verdict: unfinished
      ? `The run times cannot be compared: ${unfinished}. The tables show what was recorded.`
      : isSame
        ? `Both inputs are one and the same run. ${verdict}`
        : verdict,
    findings: unfinished ? undefined : isCostFirst ? [...measuring, ...changed] : [...changed, ...measuring],
    isRanked: true,
    failure: (failAbove !== undefined && failure) || undefined,
    warnings: [
      same && { code: same.code, message: same.message },
      recording ? { code: "unlike-recordings", message: recording } : undefined,
      unfinished ? undefined : await stepsWarning([earlier[0], later[0]]),
    ].filter((warning) => warning !== undefined),
    tables: [
      table(
        "run",
        "Run time",
        {
          beforeSeconds: "seconds",
          afterSeconds: "seconds",
          change: "fraction",
          noise: "fraction",
          repeatsNeeded: "count",
          beforeRuns: "count",
          afterRuns: "count",
        },
        [
          {
            beforeSeconds,
            afterSeconds,
            change: unfinished ? null : change / beforeSeconds,
            noise: noise.seconds / beforeSeconds,
            repeatsNeeded: repeatsToSettle(judgement),
            beforeRuns: earlier.length,
            afterRuns: later.length,
          },
        ],
        { detail: true },
      ),
      table(
        "explanation",
        `The change ${explanation.basis}`,
        {
          part: "text",
          beforeSeconds: "seconds",
          afterSeconds: "seconds",
          changeSeconds: "seconds",
          callPath: { unit: "callPath", detail: true },
        },
        explanation.parts,
        { detail: true },
      ),
      settingsTable(sides),
      ...changeTables(pairing, sides),
      sidesTable(sides),
    ],
    charts: [
      {
        kind: "bar",
        name: "sides",
        title: "Before and after",
        table: "sides",
        category: "side",
        values: ["meanSeconds"],
        series: "class",
      },
      {
        kind: "bar",
        name: "regions",
        title: "Change by region",
        table: "regions",
        category: "region",
        values: ["changeMeanSeconds"],
      },
    ],
  };
}

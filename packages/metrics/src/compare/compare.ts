import {
  type Finding,
  formatCount,
  formatPercent,
  formatSeconds,
  InputError,
  minShareOf,
  type Outcome,
  type Run,
  table,
} from "@rankscope/core";
import { difference } from "../statistics.js";
import { type Explanation, explain, type Part } from "./explain.js";
import { Pairing } from "./pairing.js";
import { settingsTable } from "./settings.js";
import { measureSide, noiseOf, type Side } from "./side.js";
import { changeTables, sidesTable } from "./tables.js";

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

function shareOf({ changeSeconds }: Part, change: number): string {
  const kind = change < 0 ? "gain" : "loss";
  return changeSeconds / change > 1.05
    ? `more than the whole ${kind}`
    : `${formatPercent(Math.min(1, changeSeconds / change))} of the ${kind}`;
}

/** `change` is that of the program itself. */
function findingsOf(
  { basis, parts }: Explanation,
  [before, after]: readonly Side[],
  change: number,
  least: number,
): Finding[] {
  return parts
    .filter(({ changeSeconds }) => Math.abs(changeSeconds) >= least)
    .slice(0, 10)
    .map((part) => {
      const isSlower = part.changeSeconds > 0;
      const times = `${formatSeconds(part.beforeSeconds)} before and ${formatSeconds(part.afterSeconds)} after, ${basis}`;
      const isWithChange = !part.launch && part.changeSeconds * change > 0 && Math.abs(change) >= least;
      const amount = `${formatSeconds(Math.abs(part.changeSeconds))} ${isSlower ? "is lost" : "is gained"}`;
      return {
        id: isSlower ? "slower" : "faster",
        title: `${amount} in ${part.part}${isWithChange ? `, which explains ${shareOf(part, change)}` : ""}. It takes ${times}.`,
        part: part.launch,
        advice: part.launch
          ? "This varies from launch to launch. Repeat the runs, or compare only the iterations of traces with --steps."
          : before.ranks !== after.ranks
            ? '"rankscope profile BEFORE AFTER" tells how far each region is from perfect scaling.'
            : isSlower
              ? "Look at what changed in this code, in its input or in the settings."
              : "Keep what changed here.",
        seconds: Math.abs(part.changeSeconds) * Math.max(before.ranks, after.ranks),
        callPath: part.callPath,
      };
    });
}

function verdictOf(
  [before, after]: readonly Side[],
  noise: number,
  launch: Explanation["launch"] | undefined,
  cause: Part | undefined,
): string {
  const [from, to] = [before.mean.seconds, after.mean.seconds];
  const change = difference(from, to);
  const { productionSteps } = before.runs[0].settings;
  const subject = productionSteps === undefined ? "The run" : `With ${formatCount(productionSteps)} steps, the run`;
  if (Math.abs(change) < 5e-4 * from) return `${subject} takes ${formatSeconds(from)} both before and after.`;
  const ranks =
    before.ranks === after.ranks ? ["", ""] : [before, after].map((side) => ` on ${formatCount(side.ranks)} ranks`);
  const sentences = [
    `${subject} takes ${formatPercent(Math.abs(change) / from, 1)} ${change < 0 ? "less" : "more"} time: ${formatSeconds(from)}${ranks[0]} before, ${formatSeconds(to)}${ranks[1]} after.`,
  ];
  if (!Number.isNaN(noise))
    sentences.push(
      `That is ${Math.abs(change) > noise ? "beyond" : "within"} the noise of ±${formatPercent(noise / from, 1)}.`,
    );
  if (launch) {
    const [earlier, later] = [from - launch.beforeSeconds, to - launch.afterSeconds];
    const rest = `${formatPercent(Math.abs(later / earlier - 1), 1)} ${later < earlier ? "less" : "more"}`;
    sentences.push(
      `Without MPI's start-up and shutdown, it takes ${rest}: ${formatSeconds(earlier)} before, ${formatSeconds(later)} after.`,
    );
  }
  if (cause) sentences.push(`The largest part is in ${cause.part}.`);
  return sentences.join(" ");
}

export async function compareRuns(runs: readonly Run[], { before, failAbove }: CompareOptions): Promise<Outcome> {
  const [earlier, later] = splitRuns(runs, before);
  const pairing = new Pairing(earlier, later);
  const sides = [await measureSide(earlier, pairing), await measureSide(later, pairing)] as const;
  const [beforeSeconds, afterSeconds] = sides.map(({ mean }) => mean.seconds);
  if (!(beforeSeconds > 0))
    throw new InputError(`${earlier[0].path}: the selected part takes no time, so there is nothing to compare with.`);
  const change = difference(beforeSeconds, afterSeconds);
  const noise = noiseOf(sides, ({ seconds }) => seconds);
  const explanation = explain(pairing, sides);
  const leastOf = (seconds: number): number => Math.max(minShareOf(runs[0]) * seconds, noise || 0);
  const launchChange = explanation.launch.afterSeconds - explanation.launch.beforeSeconds;
  const isLaunchTelling =
    Math.abs(launchChange) >= leastOf(beforeSeconds) && explanation.launch.beforeSeconds < beforeSeconds;
  const launch = isLaunchTelling ? explanation.launch : undefined;
  const least = leastOf(beforeSeconds - (launch?.beforeSeconds ?? 0));
  const ownChange = launch ? change - launchChange : change;
  const cause = explanation.parts.find(
    (part) => Math.abs(ownChange) >= least && !part.launch && part.changeSeconds * ownChange > 0,
  );
  const isRegression =
    failAbove !== undefined && difference(failAbove * beforeSeconds, change) > 0 && !(change <= noise);
  return {
    verdict: verdictOf(sides, noise, launch, cause),
    findings: findingsOf(explanation, sides, ownChange, least),
    failure: isRegression
      ? `The run takes ${formatPercent(change / beforeSeconds, 1)} more time, and --fail-above allows ${formatPercent(failAbove, 1)}.`
      : undefined,
    tables: [
      table(
        "run",
        "Run time",
        {
          beforeSeconds: "seconds",
          afterSeconds: "seconds",
          change: "fraction",
          noise: "fraction",
          beforeRuns: "count",
          afterRuns: "count",
        },
        [
          {
            beforeSeconds,
            afterSeconds,
            change: change / beforeSeconds,
            noise: noise / beforeSeconds,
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

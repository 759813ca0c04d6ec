import { type Finding, formatCount, formatPercent, formatSeconds } from "@rankscope/core";
import type { Explanation, Part } from "./explain.js";
import type { Noise } from "./noise.js";
import type { Side } from "./side.js";

const LEAST_REPEATS = 3;
const MOST_REPEATS = 100;

/** What the comparison came to. */
export interface Judgement {
  readonly sides: readonly [Side, Side];
  readonly noise: Noise;
  /** Set if MPI's launch changed enough to be told apart. */
  readonly launch?: Explanation["launch"];
  /** The time before and its change, without such a launch. */
  readonly own: { readonly seconds: number; readonly change: number };
  /** The least change that is a finding. */
  readonly least: number;
  /** The same whatever the noise. */
  readonly leastTelling: number;
}

export const isWithinNoise = ({ own, noise }: Judgement): boolean => Math.abs(own.change) <= noise.seconds;

function shareOf({ changeSeconds }: Part, change: number): string {
  const kind = change < 0 ? "gain" : "loss";
  return changeSeconds / change > 1.05
    ? `more than the whole ${kind}`
    : `${formatPercent(Math.min(1, changeSeconds / change))} of the ${kind}`;
}

function adviceFor(
  { launch, changeSeconds, meanChangeSeconds }: Part,
  { sides: [before, after], noise, own }: Judgement,
): string {
  if (launch) return "This is the launcher's and the MPI library's time. --steps compares the iterations alone.";
  if (before.ranks !== after.ranks)
    return '"rankscope profile BEFORE AFTER" tells how far each region is from perfect scaling.';
  if ((meanChangeSeconds * before.ranks) / changeSeconds < 0.5) {
    return changeSeconds > 0
      ? "The ranks together spend about as long there as before, but others wait for more of it. Look at its balance and its order."
      : "The ranks together spend about as long there as before, but others wait for less of it.";
  }
  if (changeSeconds > 0) return "Look at what changed in this code, in its input or in the settings.";
  return !(Math.abs(own.change) > noise.seconds)
    ? "Keep what changed here, if repeats of both runs bear it out."
    : "Keep what changed here.";
}

export function findingsOf(basis: string, parts: readonly Part[], judgement: Judgement): Finding[] {
  const { sides, own, noise, least, leastTelling } = judgement;
  // Only repeats can tell a change in MPI's launch from chance.
  const hasRepeats = sides.some(({ runs }) => runs.length > 1);
  // Of many parts, one strays beyond the noise by chance. Where the whole did not change, that is the likelier cause.
  const leastOfShared = isWithinNoise(judgement) ? Math.max(least, 2 * noise.seconds) : least;
  return parts
    .filter(({ changeSeconds, isOneSided }) => Math.abs(changeSeconds) >= (isOneSided ? leastTelling : leastOfShared))
    .filter(({ launch }) => hasRepeats || !launch)
    .sort((a, b) => Number(a.launch !== undefined) - Number(b.launch !== undefined))
    .slice(0, 10)
    .map((part) => {
      const isSlower = part.changeSeconds > 0;
      const times = `${formatSeconds(part.beforeSeconds)} before and ${formatSeconds(part.afterSeconds)} after, ${basis}`;
      const isWithChange = !part.launch && part.changeSeconds * own.change > 0 && Math.abs(own.change) >= least;
      const amount = `${formatSeconds(Math.abs(part.changeSeconds))} ${isSlower ? "is lost" : "is gained"}`;
      return {
        id: isSlower ? "slower" : "faster",
        title: `${amount} in ${part.part}${isWithChange ? `, which explains ${shareOf(part, own.change)}` : ""}. It takes ${times}.`,
        part: part.launch,
        advice: adviceFor(part, judgement),
        seconds: Math.abs(part.meanChangeSeconds) * Math.max(sides[0].ranks, sides[1].ranks),
        callPath: part.callPath,
      };
    });
}

/** The runs on each side that would bring the noise below the change. NaN if it is there, or if too many would. */
export function repeatsToSettle(judgement: Judgement): number {
  const { sides, noise, own } = judgement;
  const given = Math.min(...sides.map(({ runs }) => runs.length));
  const needed = Math.max(LEAST_REPEATS, given + 1, Math.ceil(given * (noise.seconds / own.change) ** 2));
  return isWithinNoise(judgement) && needed <= MOST_REPEATS ? needed : Number.NaN;
}

/** `cause` is the part that explains most of the change. */
export function verdictOf(judgement: Judgement, cause: string | undefined): string {
  const { sides, noise, launch, own } = judgement;
  const [before, after] = sides;
  const [from, to] = [before.mean.seconds, after.mean.seconds];
  const { productionSteps } = before.runs[0].settings;
  const subject = productionSteps === undefined ? "The run" : `With ${formatCount(productionSteps)} steps, the run`;
  if (Math.abs(to - from) < 5e-4 * from && !launch)
    return `${subject} takes ${formatSeconds(from)} both before and after.`;
  const ranks = before.ranks === after.ranks ? ["", ""] : sides.map((side) => ` on ${formatCount(side.ranks)} ranks`);
  const times = `${formatSeconds(from)}${ranks[0]} before, ${formatSeconds(to)}${ranks[1]} after`;
  const ownTimes = `${formatSeconds(own.seconds)} before, ${formatSeconds(own.seconds + own.change)} after`;
  const ownShare = formatPercent(Math.abs(own.change) / own.seconds, 1);
  const level = `the noise of ${formatPercent(noise.seconds / own.seconds, 1)}, judged from ${noise.source}`;
  if (isWithinNoise(judgement)) {
    const repeats = repeatsToSettle(judgement);
    return [
      `No change can be told from noise. ${subject} takes ${times}.`,
      `${launch ? "Without MPI's start-up and shutdown, the" : "The"} difference of ${ownShare} is within ${level}.`,
      ...(repeats > 0 ? [`About ${repeats} runs on each side would settle it.`] : []),
    ].join(" ");
  }
  return [
    `${subject} takes ${formatPercent(Math.abs(to - from) / from, 1)} ${to < from ? "less" : "more"} time: ${times}.`,
    launch &&
      `Without MPI's start-up and shutdown, it takes ${ownShare} ${own.change < 0 ? "less" : "more"}: ${ownTimes}.`,
    noise.seconds > 0 && `That is beyond ${level}.`,
    cause && `The largest part is in ${cause}.`,
    Number.isNaN(noise.seconds) && `These runs do not show their noise; ${LEAST_REPEATS} on each side would.`,
  ]
    .filter(Boolean)
    .join(" ");
}

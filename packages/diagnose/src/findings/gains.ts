import { type Finding, formatSeconds, type Remedy, type Run } from "@rankscope/core";
import { isSampled } from "@rankscope/core/internal";
import { remedyGain } from "@rankscope/ideal/internal";
import type { Cause, Suspect } from "@rankscope/imbalance/internal";
import type { Scale } from "./scale.js";

/** A replay takes about a tenth as long as the whole diagnosis. Later findings are too small to come first. */
const MAX_REPLAYS = 6;
/** A remedy that gains less than this share of the time at stake does not remove the cause. */
const MIN_YIELD = 0.1;
/** Ranks that have this share of some work do it alone. */
const ALONE = 0.9;
/** A smaller difference between the ranks' time in MPI calls may be chance, as may one that no steps repeat. */
const MIN_HIDDEN_SHARE = 0.02;

/** What the early ranks wait inside transfers and collectives, where no wait state shows it. Summed over ranks. */
export function hiddenWaitingOf({ finding: { ranks = [], remedy }, hiddenSeconds = 0 }: Suspect, scale: Scale): number {
  const among = (remedy?.kind === "balance" && remedy.ranks?.length) || scale.ranks;
  const seconds = hiddenSeconds * (among - ranks.length);
  return scale.isRepetitive && scale.fractionOf({ seconds }) >= MIN_HIDDEN_SHARE ? seconds : 0;
}

export function withHiddenWaiting(suspect: Suspect, scale: Scale): Finding {
  const { finding } = suspect;
  const seconds = hiddenWaitingOf(suspect, scale);
  if (seconds === 0) return finding;
  const [share, ...rest] = finding.evidence ?? [];
  const more = `The early ranks lose another ${scale.shareOf({ seconds }).split(" ")[0]} in MPI calls that take them longer than the late ranks.`;
  return { ...finding, evidence: [`${share} ${more}`, ...rest] };
}

/** The replay shares the work out. Where few ranks do it alone, it is often output that the run could do without. */
function withGain({ finding, slowdown = 1 }: Suspect, gainSeconds: number, ranks: number): Finding {
  const late = finding.ranks?.length ?? ranks;
  if (late >= ranks || slowdown * late < ALONE * ranks) return { ...finding, gainSeconds };
  const dropped = (gainSeconds * ranks) / (ranks - late);
  const choice = `Sharing that work evenly saves ${formatSeconds(gainSeconds)}, and leaving it out ${formatSeconds(dropped)}.`;
  return { ...finding, gainSeconds, evidence: [...(finding.evidence ?? []), choice] };
}

/** With --production-steps a finding has no part, but its causes still do. */
const partOf = ({ causes, finding }: Suspect): Cause["part"] => causes[0]?.part ?? finding.part ?? "steady";

/** Replays the remedies, and drops the suspects whose remedy gains nothing. Their time is left for the account to explain. */
export async function withGains(run: Run, suspects: readonly Suspect[], ranks: number): Promise<Suspect[]> {
  const ordered = suspects.toSorted(
    ({ finding: a }, { finding: b }) =>
      Number(a.part !== undefined) - Number(b.part !== undefined) || (b.seconds ?? 0) - (a.seconds ?? 0),
  );
  const kept: Suspect[] = [];
  let replays = 0;
  const gains = new Map<Suspect, Promise<number | null>>();
  const withRemedy = ordered.filter(({ finding }) => finding.remedy);
  /** The next remedy is replayed meanwhile, on another thread where there is one. */
  const gainOf = async (suspect: Suspect): Promise<number | null> => {
    const at = withRemedy.indexOf(suspect);
    const pair = gains.has(suspect) ? [] : withRemedy.slice(at, at + (replays < MAX_REPLAYS ? 2 : 1));
    for (const one of pair) gains.set(one, remedyGain(run, one.finding.remedy as Remedy, partOf(one)));
    await Promise.all(pair.map((one) => gains.get(one)));
    return gains.get(suspect) ?? null;
  };
  for (const suspect of ordered) {
    const { finding, maxGainSeconds = Number.POSITIVE_INFINITY, hiddenSeconds = 0 } = suspect;
    const least = (MIN_YIELD * (finding.seconds ?? 0)) / ranks;
    const gain = finding.remedy && replays++ < MAX_REPLAYS ? await gainOf(suspect) : null;
    if (gain === null) kept.push(suspect);
    else if (Math.min(gain + hiddenSeconds, maxGainSeconds) > least) {
      const among = (finding.remedy?.kind === "balance" && finding.remedy.ranks?.length) || ranks;
      // With samples the replay evens out all computation, and so removes other findings' waiting too.
      const own =
        finding.remedy?.kind === "balance" && isSampled(run) ? Math.min(gain, (finding.seconds ?? 0) / among) : gain;
      kept.push({ ...suspect, finding: withGain(suspect, Math.min(own + hiddenSeconds, maxGainSeconds), among) });
    } else {
      const wider = replays++ < MAX_REPLAYS ? suspect.wider?.() : undefined;
      const gainSeconds = (wider && (await remedyGain(run, wider.remedy, partOf(suspect)))) ?? 0;
      if (!wider || gainSeconds <= least) continue;
      const advice = `${finding.advice} ${wider.advice}`;
      kept.push({ ...suspect, finding: { ...finding, remedy: wider.remedy, advice, gainSeconds } });
    }
  }
  return kept;
}

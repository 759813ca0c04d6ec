import { sum } from "@rankscope/core/internal";
import type { Network } from "@rankscope/ideal";
import { entryOf } from "../collections.js";
import type { Place } from "../fit/terms.js";
import type { Measured, Model } from "../scale/series.js";
import type { Observed } from "./cost.js";
import { type FittedPart, fitPart, pipelineOf } from "./part-model.js";
import { type Amounts, NOTHING, type Part, type Parts, secondsOf } from "./parts.js";
import { pooled, reconciled } from "./reconcile.js";

/** A run's time, and what it is made of. */
export interface RunPoint extends Measured {
  readonly parts: Parts;
}

/** So many call paths are modelled in full: those with the most time now, or further out. */
const MAJOR_PARTS = 24;
const NEGLIGIBLE = 1e-4;
const FORMULA_PARTS = 4;

/** Written out, as spreading thousands of parts is slow. */
function observedAt(amounts: Amounts, ranks: number, size: number, scale: number): Observed {
  const { visits, ownSeconds, ownVisits, mostVisits, operations, bytes, linkBytes, members } = amounts;
  const seconds = amounts.seconds * scale;
  return { ranks, size, seconds, visits, ownSeconds, ownVisits, mostVisits, operations, bytes, linkBytes, members };
}

/** Models each call path, and the run as their sum. */
export function composeModel(points: readonly RunPoint[], network: Network, byStructure: boolean): Model {
  const last = points[points.length - 1];
  const all = new Map<string, { part: Part; observed: Observed[] }>();
  const absent = points.map(({ ranks, size }) => observedAt(NOTHING, ranks, size, 1));
  for (const [index, { ranks, size, parts, value }] of [...points.entries()].reverse()) {
    // With repeats, the time is the median and the parts are those of the run nearest to it.
    const scale = value / secondsOf(parts) || 1;
    for (const [key, part] of parts) {
      const { observed } = entryOf(all, key, () => ({ part, observed: [...absent] }));
      observed[index] = observedAt(part, ranks, size, scale);
    }
  }
  const setup = { network, byStructure, pipeline: pipelineOf([...all.values()], last.value) };
  const quick = [...all.values()]
    .filter(({ observed }) => observed.some(({ seconds }) => seconds > 0))
    .map((one) => ({ ...one, model: fitPart(one.part, one.observed, true, setup) }));

  const totalAt = (models: readonly FittedPart[], place: Place): number => sum(models.map((model) => model.at(place)));
  const far = { ranks: 16 * last.ranks, size: last.size };
  const farTotal = totalAt(
    quick.map(({ model }) => model),
    far,
  );
  const ranked = quick
    .map((one) => ({ ...one, share: one.model.at(last) / last.value + one.model.at(far) / farTotal || 0 }))
    .sort((a, b) => b.share - a.share);
  const fitted = ranked.map(({ part, observed, model, share }, index) =>
    index < MAJOR_PARTS && share > NEGLIGIBLE ? fitPart(part, observed, false, setup) : model,
  );
  const seconds = ranked.map(({ observed }) => observed.map((point) => point.seconds));
  const parts = reconciled(pooled(fitted, seconds, points), points);

  const meanAt = (place: Place, pick: (part: FittedPart) => number): number =>
    sum(parts.map((part) => part.at(place) * pick(part))) / totalAt(parts, place) || 0;
  const shown = parts.slice(0, FORMULA_PARTS).map(({ formula }) => formula);
  return {
    parts,
    formula: [...shown, ...(parts.length > shown.length ? ["…"] : [])].join(" + "),
    error: meanAt(last, ({ error }) => error),
    at: (place) => totalAt(parts, place),
    spread: (place) => meanAt(place, (part) => part.spread(place)),
  };
}

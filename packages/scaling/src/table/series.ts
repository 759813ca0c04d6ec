import { type Files, formatCount, type Warning } from "@rankscope/core";
import { nameOf } from "@rankscope/core/internal";
import { entryOf } from "../collections.js";
import { fitCurve } from "../fit/curve.js";
import { formatTime } from "../fit/formula.js";
import type { Point } from "../fit/terms.js";
import { SURPRISE } from "../scale/interval.js";
import { type Inputs, mergeRepeats, type Series } from "../scale/series.js";
import { readMeasurements } from "./read.js";

/** Past this many series, those with the least time get the short list of formulas. */
const FULLY_SEARCHED = 200;

function alikeNames(names: readonly string[]): Warning[] {
  const first = new Map<string, string>();
  return names.flatMap((name) => {
    const other = entryOf(first, name.toLowerCase().replace(/\s+/g, " "), () => name);
    const message = `"${other}" and "${name}" are modelled as two series. If they are one, spell them alike.`;
    return other === name ? [] : [{ code: "alike-series", message }];
  });
}

/** The series of some tables. Rows with the same series name belong together, whichever file they are in. */
export async function seriesOfTables(files: Files, paths: readonly string[], metric?: string): Promise<Inputs> {
  const groups = new Map<string, { points: Point[]; hasSizes: boolean }>();
  const warnings: Warning[] = [];
  const areNamesDistinct = new Set(paths.map(nameOf)).size === paths.length;
  for (const path of paths) {
    const { rows, hasSizes, warnings: own } = await readMeasurements(files, path, metric);
    const unnamed = paths.length === 1 ? "total" : areNamesDistinct ? nameOf(path) : path;
    warnings.push(...own);
    for (const row of rows) {
      const group = groups.get(row.series || unnamed) ?? { points: [], hasSizes };
      groups.set(row.series || unnamed, group);
      group.points.push(row);
    }
  }
  warnings.push(...alikeNames([...groups.keys()]));
  const merged = [...groups].map(([name, { points, hasSizes }]) => ({ name, hasSizes, ...mergeRepeats(points) }));
  const timeOf = ({ points }: { points: readonly Point[] }): number => points[points.length - 1].value;
  const quick = new Set(merged.toSorted((a, b) => timeOf(b) - timeOf(a)).slice(FULLY_SEARCHED));
  if (quick.size > 0) {
    const message =
      `The ${formatCount(quick.size)} series with the least time were fitted with fewer formulas, which is less ` +
      `accurate. A table of up to ${FULLY_SEARCHED} series gets the full search for each.`;
    warnings.push({ code: "many-series", message });
  }
  const series = merged.map(
    (one): Series => ({
      ...one,
      surprise: SURPRISE,
      fit(points) {
        const curve = fitCurve(points, quick.has(one) ? "quick" : "full");
        return { ...curve, formula: curve.format(formatTime) };
      },
    }),
  );
  return { series, warnings };
}

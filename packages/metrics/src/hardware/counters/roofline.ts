import { type Chart, type Table, table } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import type { Work } from "./bounds.js";
import { memoryNodes, peakFlopRate } from "./derived.js";
import type { Hardware } from "./hardware.js";
import type { Tally } from "./tally.js";

const MAX_POINTS = 10;

/** The roofline of one node with the cores that the run used, and the heaviest regions under it. */
export function roofline(
  hardware: Hardware,
  whole: Tally,
  regions: readonly Work[],
): { tables: Table[]; charts: Chart[] } {
  const { machine } = hardware;
  const { memoryBandwidth = Number.NaN } = machine;
  const nodesOf = (tally: Tally): number => memoryNodes(tally, "memoryBytes", hardware);
  const peak = peakFlopRate(whole.cores / nodesOf(whole), machine);
  const ceiling = (flopsPerByte: number): number => Math.min(peak, flopsPerByte * memoryBandwidth);
  const points = regions
    .map(({ place, tally, derived }) => ({
      region: shortName(place.callPath?.at(-1) ?? ""),
      flopsPerByte: derived.flopsPerByte,
      gigaflops: derived.flopsPerSecond / nodesOf(tally) / 1e9,
      roofFraction: derived.flopsPerSecond / nodesOf(tally) / ceiling(derived.flopsPerByte),
    }))
    .filter(({ roofFraction }) => roofFraction > 0)
    .slice(0, MAX_POINTS);
  if (points.length === 0) return { tables: [], charts: [] };

  const ridge = peak / memoryBandwidth;
  const intensities = [ridge, ...points.map(({ flopsPerByte }) => flopsPerByte)];
  const corners = [Math.min(...intensities) / 4, ridge, Math.max(...intensities) * 4];
  const axes = {
    flopsPerByte: { unit: "number", label: "FLOP per byte" },
    gigaflops: { unit: "number", label: "GFLOP/s a node" },
  } as const;
  const roof = corners.map((flopsPerByte) => ({ flopsPerByte, gigaflops: ceiling(flopsPerByte) / 1e9 }));
  const columns = { region: "text", ...axes, roofFraction: { unit: "fraction", label: "Of the roof" } } as const;
  const [x, y] = Object.keys(axes);
  return {
    tables: [
      table("roof", "The roofline's corners", axes, roof, { detail: true }),
      table("roofline", "Regions under the roofline", columns, points, { detail: true }),
    ],
    charts: [
      {
        kind: "line",
        name: "roofline",
        title: `Roofline of a node${machine.name ? ` of ${machine.name}` : ""}`,
        table: "roof",
        x,
        y,
        log: "xy",
        points: { table: "roofline", x, y, label: "region" },
      },
    ],
  };
}

import { formatBytesPerSecond, formatPercent } from "@rankscope/core";
import { METRICS, type MetricName } from "./derived.js";

/** "1.25 GHz", "730 M": three digits and a decimal prefix. */
export function formatScaled(value: number, unit = ""): string {
  const power = Math.min(6, Math.max(0, Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3)));
  const scaled = value / 1000 ** power;
  const digits = power === 0 && Number.isInteger(scaled) ? String(scaled) : scaled.toPrecision(3);
  return `${digits} ${["", ..."kMGTPE"][power]}${unit}`.trim();
}

/** Null if it is unknown. */
export function formatMetric(name: MetricName, value: number): string | null {
  if (Number.isNaN(value)) return null;
  if (name === "flopsPerSecond") return formatScaled(value, "FLOP/s");
  if (name === "cyclesPerSecond") return formatScaled(value, "Hz");
  const { unit } = METRICS[name];
  if (unit === "fraction") return formatPercent(value, 1);
  return unit === "bytesPerSecond" ? formatBytesPerSecond(value) : value.toFixed(value < 99.5 ? 2 : 0);
}

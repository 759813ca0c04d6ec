import { formatCount, formatSeconds } from "@rankscope/core";
import type { Sum } from "./sample.js";

/** Three digits, without an exponent where that is readable. */
export function formatNumber(value: number): string {
  return value >= 1e-3 && value < 1e9
    ? String(Number(value.toPrecision(3)))
    : value === 0
      ? "0"
      : value.toExponential(2);
}

/** A problem size as it was given: a whole one keeps its digits. */
export function formatSize(size: number): string {
  return size >= 100 && size < 1e15 ? formatCount(Math.round(size)) : formatNumber(size);
}

/** As in "1.20 s + 48.0 s/p + 15.0 ms·log₂p". What is subtracted comes last. */
export function formatSum({ terms, coefficients }: Sum, quantity: (value: number) => string): string {
  const written = (sign: number): string[] =>
    terms.flatMap(({ text }, index) => {
      const value = sign * coefficients[index];
      return value > 0 ? [`${quantity(value)}${text}`.replace(/^1·/, "")] : [];
    });
  return [written(1).join(" + ") || "0", ...written(-1)].join(" − ");
}

/** A product of formulas, with brackets around those that are sums outside any square brackets. */
export function formatProduct(...factors: readonly string[]): string {
  const kept = factors.filter((factor) => factor !== "1");
  return kept.length === 0
    ? "1"
    : kept.map((factor) => (/ [+−] /.test(factor.replace(/\[.*\]/, "")) ? `(${factor})` : factor)).join(" × ");
}

/** Coefficients of large powers are far below a nanosecond. */
export function formatTime(seconds: number): string {
  return seconds > 0 && (seconds < 1e-9 || seconds >= 1e9) ? `${seconds.toExponential(2)} s` : formatSeconds(seconds);
}

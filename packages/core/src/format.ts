// How quantities and lists read in sentences and tables.
import { demangledName } from "./model/mangled-name.js";

function threeDigits(value: number): string {
  return Math.abs(value) >= 99.95 ? value.toFixed(0) : value === 0 ? "0" : value.toPrecision(3);
}

function scaled(value: number, step: number, units: readonly string[]): string {
  let unit = 0;
  while (Math.abs(value) >= 999.5 * step ** unit && unit + 1 < units.length) unit++;
  const shown = value / step ** unit;
  return `${unit === 0 && Number.isInteger(shown) ? shown : threeDigits(shown)} ${units[unit]}`;
}

export function formatSeconds(seconds: number): string {
  // What is left of a difference of equal times.
  if (Math.abs(seconds) < 5e-13) return "0 s";
  if (Math.abs(seconds) >= 0.9995) return `${threeDigits(seconds)} s`;
  return scaled(Number((seconds * 1e9).toPrecision(6)), 1000, ["ns", "µs", "ms"]);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

export function formatBytesPerSecond(rate: number): string {
  return scaled(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
}

export function formatPercent(fraction: number, decimals = Math.abs(fraction) >= 0.0995 ? 0 : 1): string {
  return `${Number((fraction * 100).toFixed(decimals)).toFixed(decimals)}%`;
}

/** Not `toLocaleString`, whose first call loads locale data for longer than a small analysis takes. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A count with its noun: "1 rank", "2 ranks". */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatList(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items[items.length - 1]}`;
}

/** "rank 3", "ranks 2 and 5", "ranks 0-7 and 12". The order is kept, and a long list is cut short. */
export function formatRanks(ranks: readonly number[], maxItems = 6): string {
  const items: string[] = [];
  let at = 0;
  while (at < ranks.length && items.length < maxItems) {
    const step = ranks[at + 1] - ranks[at];
    let last = at;
    while (Math.abs(step) === 1 && ranks[last + 1] - ranks[last] === step) last++;
    if (last - at < 2) last = at;
    items.push(last === at ? `${ranks[at]}` : `${ranks[at]}${step > 0 ? "-" : " down to "}${ranks[last]}`);
    at = last + 1;
  }
  if (at < ranks.length) items.push(`${formatCount(ranks.length - at)} more`);
  return `${ranks.length === 1 ? "rank" : "ranks"} ${formatList(items)}`;
}

export function formatCallPath(names: readonly string[]): string {
  return names.join(" > ");
}

/** A region's name for a sentence: without a C++ signature's return type, template arguments and parameters. */
export function shortName(name: string): string {
  let short = demangledName(name);
  if (short.length <= 40) return short;
  for (let before = ""; before !== short && short.length < 4000; ) {
    before = short;
    short = short.replace(/(?<!operator[<]?)<[^<>]*>/g, "");
  }
  // What follows the brackets of "enumerate(DataLoader)#next" or "train.py(12): load" is part of the name.
  const isSignature = !/^[^(]*\([^()]*\)(#|: )/.test(short);
  if (isSignature) short = /[^\s(*&]+(?=\()/.exec(short.replaceAll("(anonymous namespace)::", ""))?.[0] ?? short;
  return short.length > 80 ? `${short.slice(0, 79)}…` : short;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A word as a POSIX shell must be given it. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

import { type Files, InputError } from "@rankscope/core";
import { median } from "@rankscope/core/internal";
import { parseNumber, parseTable, readText, type UserTable } from "@rankscope/core/tables";
import type { AlltoallMeasurement } from "../network/collectives.js";

export interface LinkCosts {
  readonly latency: number;
  readonly bandwidth: number;
}

interface Timing {
  readonly bytes: number;
  readonly seconds: number;
}

const SIZE_NAMES = ["size", "length", "message size", "msg size", "message bytes", "bytes per pair"];
const TIME_NAMES = [
  "time",
  "latency",
  "t",
  "time us",
  "time ms",
  "time ns",
  "latency us",
  "us",
  "usec",
  "one way time",
];
/** Up to this size, a message's time is all latency. */
const SHORT_BYTES = 64;

/** The lines that are nothing but numbers, and at least `columns` of them. Job output may lie around and between. */
function numberRows(text: string, columns: number): number[][] {
  return text.split("\n").flatMap((line) => {
    const cells = line
      .replace(/\s(pass|fail)\s*$/i, "")
      .trim()
      .split(/\s+/);
    const numbers = cells.map((cell) => parseNumber(cell) ?? parseNumber(cell, ","));
    return cells.length >= columns && !numbers.includes(undefined) ? [numbers as number[]] : [];
  });
}

/** Each section of the Intel MPI Benchmarks that has this name. Its time is the mean, where there are several. */
function imbSections(text: string, name: string): { ranks: number; timings: Timing[] }[] {
  return text
    .split(/^\s*#\s*Benchmarking\s+/im)
    .filter((section) => new RegExp(`^${name}\\s`, "i").test(section))
    .map((section) => {
      const headings = /^\s*#bytes.*/im.exec(section)?.[0].trim().split(/\s+/) ?? [];
      const column = headings.findIndex((heading) => /^t(_avg)?\[usec]$/i.test(heading));
      return {
        ranks: Number(/#\s*processes\s*=\s*(\d+)/i.exec(section)?.[1]),
        timings:
          column < 0
            ? []
            : numberRows(section, column + 1).map((row) => ({ bytes: row[0], seconds: row[column] * 1e-6 })),
      };
    });
}

/** NetPIPE writes no header, but its rate and its time agree: bytes, Mbit/s and seconds, or from version 5 Gbit/s and µs. */
function netpipeTimings(text: string): Timing[] {
  return numberRows(text, 3).flatMap((row) => {
    const [bytes, rate] = row;
    const [seconds, unit] = row.length === 3 ? [row[2], 2 ** 20] : [row[row.length - 1] * 1e-6, 1e9];
    const hasDigits = rate > 0 && seconds > 0;
    return hasDigits && Math.abs(Math.log((8 * bytes) / seconds / (rate * unit))) < 0.2 ? [{ bytes, seconds }] : [];
  });
}

/** The rows that hold a measurement. One that holds only a part is refused, since leaving it out would move the fit. */
function wholeRows<Column extends string>(
  table: UserTable<Column>,
  columns: Record<Column, readonly (number | null)[]>,
): Record<Column, number>[] {
  const names = Object.keys(columns) as Column[];
  return Array.from({ length: table.rowCount }, (_, row) => row).flatMap((row) => {
    const empty = names.filter((name) => columns[name][row] === null);
    if (empty.length === names.length) return [];
    if (empty.length > 0)
      throw table.error(row, `the value under "${table.heading(empty[0])}" is missing. Fill it in, or remove the row.`);
    return Object.fromEntries(names.map((name) => [name, columns[name][row]])) as Record<Column, number>;
  });
}

function pingPongTimings(text: string, path: string): Timing[] {
  if (/^\s*#\s*OSU /im.test(text)) {
    const section = text.split(/^\s*#\s*OSU /im).find((part) => /^MPI\S* (Multi.?\S* )?Latency Test/i.test(part));
    if (section) return numberRows(section, 2).map(([bytes, time]) => ({ bytes, seconds: time * 1e-6 }));
    throw new InputError(`${path}: this OSU benchmark is no ping-pong. Give the output of osu_latency.`);
  }
  if (/^\s*#\s*Benchmarking\s/im.test(text)) {
    const [section] = imbSections(text, "(Multi-)?PingPong");
    if (section) return section.timings;
    throw new InputError(`${path}: these Intel MPI Benchmarks have no PingPong section. Run "IMB-MPI1 PingPong".`);
  }
  const netpipe = netpipeTimings(text);
  if (netpipe.length > 2 && netpipe.length > numberRows(text, 2).length / 2) return netpipe;
  const table = parseTable(text, path, {
    columns: { bytes: SIZE_NAMES, seconds: TIME_NAMES },
    required: ["bytes", "seconds"],
  });
  const seconds = table.seconds("seconds");
  const wrong = seconds.findIndex((time) => time !== null && time <= 0);
  if (wrong >= 0) throw table.error(wrong, "a time must be above zero. Correct the row, or remove it.");
  return wholeRows(table, { bytes: table.counts("bytes"), seconds });
}

/** Latency is the time of the shortest messages, and bandwidth the slope among the longest. */
export async function readPingPong(files: Files, path: string): Promise<LinkCosts> {
  const bySize = new Map<number, number[]>();
  for (const { bytes, seconds } of pingPongTimings(await readText(files, path), path)) {
    if (seconds > 0) bySize.get(bytes)?.push(seconds) ?? bySize.set(bytes, [seconds]);
  }
  const timings = [...bySize]
    .map(([bytes, times]) => ({ bytes, seconds: median(times) }))
    .sort((a, b) => a.bytes - b.bytes);
  const [shortest, longest] = [timings[0], timings[timings.length - 1]];
  if (timings.length < 2 || longest.seconds < 1.2 * shortest.seconds) {
    throw new InputError(
      `${path}: its times do not grow with the message size, so they tell no bandwidth. Measure from 1 byte to 1 MiB or more.`,
    );
  }
  const earlier =
    timings.findLast(({ bytes, seconds }) => bytes <= longest.bytes / 4 && seconds < longest.seconds) ?? shortest;
  const bandwidth = (longest.bytes - earlier.bytes) / (longest.seconds - earlier.seconds);
  const short = timings.filter(({ bytes }) => bytes <= Math.max(SHORT_BYTES, shortest.bytes));
  return { latency: Math.max(0, median(short.map(({ bytes, seconds }) => seconds - bytes / bandwidth))), bandwidth };
}

/** The Alltoall sections of the Intel MPI Benchmarks, or a table of ranks, bytes a pair and seconds. */
export async function readAlltoalls(files: Files, path: string): Promise<AlltoallMeasurement[]> {
  const text = await readText(files, path);
  const sections = imbSections(text, "Alltoall");
  let measurements = sections.flatMap(({ ranks, timings }) => timings.map((timing) => ({ ranks, ...timing })));
  if (sections.length === 0) {
    const table = parseTable(text, path, {
      columns: { ranks: ["processes", "np", "p"], bytes: SIZE_NAMES, seconds: TIME_NAMES },
      required: ["ranks", "bytes", "seconds"],
    });
    const [ranks, bytes] = [table.counts("ranks"), table.counts("bytes")];
    measurements = wholeRows(table, { ranks, bytes, seconds: table.seconds("seconds") });
  }
  measurements = measurements.filter(({ ranks, bytes, seconds }) => ranks > 1 && bytes > 0 && seconds > 0);
  if (measurements.length > 0) return measurements;
  throw new InputError(
    `${path}: no all-to-all of 2 or more ranks with a size and a time. Give ranks, bytes and seconds.`,
  );
}

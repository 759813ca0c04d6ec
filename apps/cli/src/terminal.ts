import type { Sink, Warning } from "@rankscope/core";
import { descriptorSink } from "@rankscope/core/node";
import { wrap } from "@rankscope/report";

const NARROW = 80;
const WIDEST = 120;
/** A read that ends sooner needs no progress bar. */
const PROGRESS_DELAY_MS = 700;
const PROGRESS_INTERVAL_MS = 100;
const BAR_CELLS = 30;

let progressShownAt = 0;

export function widthOf(stream: NodeJS.WriteStream): number {
  return stream.isTTY && stream.columns > 40 ? Math.min(stream.columns, WIDEST) : NARROW;
}

export function hasColor(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

export function clearProgress(): void {
  if (progressShownAt > 0) process.stderr.write("\r\x1b[K");
  progressShownAt = 0;
}

export function showProgress(label: string, fraction: number): void {
  const now = performance.now();
  if (fraction >= 1) clearProgress();
  if (fraction >= 1 || now < PROGRESS_DELAY_MS || now < progressShownAt + PROGRESS_INTERVAL_MS) return;
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  const bar = "█".repeat(Math.round(fraction * BAR_CELLS)).padEnd(BAR_CELLS, "·");
  process.stderr.write(`\r\x1b[K${label} ${bar} ${Math.floor(fraction * 100)}%`);
  progressShownAt = now;
}

/** The only way to stdout. */
export const print: Sink = descriptorSink(1, "stdout");

/** Writes to stderr. Off a terminal a message stays on one line, so that scripts can search it. */
export function tell(message: string, prefix = ""): void {
  clearProgress();
  const width = process.stderr.isTTY ? widthOf(process.stderr) : Number.MAX_SAFE_INTEGER;
  const lines = message.split("\n").flatMap((line, index) => wrap(line, width, index === 0 ? prefix : "  "));
  process.stderr.write(`${lines.join("\n")}\n`);
}

export function warn({ message }: Pick<Warning, "message">): void {
  tell(message, "warning: ");
}

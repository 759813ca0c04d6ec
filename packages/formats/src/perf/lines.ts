import { parseNumber } from "@rankscope/core/tables";

/** One count, as any of perf's three layouts prints it. */
export interface Count {
  readonly event: string;
  /** Null if it was not counted or is not supported. */
  readonly value: number | null;
  readonly unit?: string;
  /** The share of the time for which it ran. perf has already scaled the value up. */
  readonly coverage: number;
  /** With -I, the end of the interval in seconds. */
  readonly time?: number;
  /** With -A, --per-core and their like: the CPU, core, socket or thread. */
  readonly part?: string;
  /** The metric that perf prints beside task-clock, with all its digits. */
  readonly cpusUtilized?: string;
}

export const MAX_LINE_LENGTH = 2000;

const EXPONENT = String.raw`(?:[ed][+-]?\d+)?`;
const UNCOUNTED = "<not (?:counted|supported)>";
const TIME = String.raw`(?<time>\d+\.\d{9})`;
/** A socket, die, cache, core or node, which the number of its CPUs follows. */
const GROUP = String.raw`[SN]\d+(?:-[A-Z]+\d+)*`;
/** A CPU, or a thread as NAME-PID. */
const SINGLE = String.raw`CPU\d+|[a-z][\w./:+-]{0,20}-\d+`;
/** The terms of "cpu/event=0x3c,umask=0/u" hold commas, which -x does not quote. */
const EVENT = String.raw`(?<event>\w+/[^/\s]*/\w*|[a-z][\w.:=-]*)`;

const PLAIN = new RegExp(
  String.raw`^(?:${TIME} +)?(?:(?<part>${GROUP} +\d+|${SINGLE}) +)?` +
    String.raw`(?<value>${UNCOUNTED}|\d+(?:[.,'’\s]\d+)*${EXPONENT})\s+` +
    String.raw`(?:(?<unit>msec|ms|ns|us|MiB|MB|Bytes|Joules) +)?${EVENT}(?: \((?<oldUnit>msec)\))?` +
    String.raw`(?<rest>\s*|\s+[#([].*)$`,
  "i",
);

function separatedBy(separator: string): RegExp {
  const next = `[${separator}]`;
  const number = String.raw`\d+(?: \d{3})*(?:[.,]\d+)?`;
  return new RegExp(
    `^(?:${TIME}${next})?(?:(?<part>${GROUP}${next}\\d+|${SINGLE})${next})?` +
      `(?<value>${UNCOUNTED}|${number}${EXPONENT})${next}(?<unit>[a-z]*)${next}${EVENT}${next}` +
      `(?:${number}%${next})?\\d[\\d. ]*${EXPONENT}${next}(?<percent>\\d+(?:[.,]\\d\\d)?|${number}e[+-]?\\d+)(?:${next}(?<rest>.*))?$`,
    "i",
  );
}

const SEPARATED = [",", ";", "|", "\t"].map(separatedBy);

/**
 * perf writes numbers in the user's locale, and never with three decimals. So a mark with three digits after it
 * groups digits, and any other is the decimal mark.
 */
function parseCount(text: string, unit: string | undefined): number | null {
  const [, whole, decimals, exponent = ""] = /^([\d.,'’\s]*?)(?:[.,](\d+))?([ed].+)?$/i.exec(text) ?? [];
  if (whole === undefined) return null;
  const isGrouped = decimals?.length === 3 && !exponent && !unit;
  const digits = whole.replace(/\D/g, "");
  return parseNumber(isGrouped ? digits + decimals : `${digits}.${decimals ?? 0}${exponent}`) ?? null;
}

/** A number whose digits are grouped by blanks, or not at all. */
export function parseDecimal(text: string): number | undefined {
  return parseNumber(text.replace(/\s/g, "").replace(",", "."));
}

function countOf(fields: Record<string, string | undefined>, percent: string | undefined): Count {
  const unit = fields.unit || fields.oldUnit;
  return {
    event: fields.event as string,
    value: parseCount(fields.value as string, unit),
    unit,
    coverage: Math.min(1, (parseDecimal(percent ?? "") ?? 100) / 100),
    time: fields.time === undefined ? undefined : Number(fields.time),
    part: fields.part,
    cpusUtilized: /(\d+[.,]\d+)[\s,;|]+CPUs utilized/i.exec(fields.rest ?? "")?.[1],
  };
}

/** Not JSON.parse: some versions of perf leave out commas and braces, and all write the locale's decimal mark. */
function countOfJson(line: string): Count | undefined {
  const pairs = line.matchAll(/"([a-z-]+)"\s*:\s*(?:"([^"]*)"|(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?))/g);
  const fields = new Map([...pairs].map(([, name, text, number]) => [name, text ?? number]));
  const [event, value] = [fields.get("event"), fields.get("counter-value")];
  if (!event || value === undefined) return undefined;
  const part = ["cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"].find((name) => fields.has(name));
  const rest = `${fields.get("metric-value")} ${fields.get("metric-unit")}`;
  return countOf(
    { event, value, rest, unit: fields.get("unit"), time: fields.get("interval"), part: part && fields.get(part) },
    fields.get("pcnt-running"),
  );
}

/** The share of the time that ends a multiplexed event's line, or the line after it. */
export function trailingPercent(line: string): string | undefined {
  return /[([] *(\d+[.,]\d+)%[)\]]$/.exec(line)?.[1];
}

/** A line of `perf stat -x` or `-j`. */
export function parseRecord(line: string): Count | undefined {
  if (line.includes('"counter-value"')) return countOfJson(line);
  const bare = line
    .replaceAll('"', "")
    .replace(/[^\S\t]+/g, " ")
    .replace(/ ?([,;|\t]) ?/g, "$1");
  for (const pattern of SEPARATED) {
    const fields = pattern.exec(bare)?.groups;
    if (fields) return countOf(fields, fields.percent);
  }
  return undefined;
}

/** What follows the value on a line of -x: a unit, an event, the time for which it ran and the share of that. */
const RECORD_TAIL = /([,;|\t])\w*\1[a-z][^\s,;|]*\1\d{5,}\1\d+[.,]\d\d\b/i;

/** Whether a line that could not be read starts as a count does. A metric's own line starts with separators or "#". */
export function looksLikeCount(line: string, isPlain: boolean): boolean {
  if (line.includes('"counter-value"')) return true;
  if (RECORD_TAIL.test(line)) return true;
  return isPlain
    ? /^\d\S*\s+\S/.test(line) && !/\(\d+ runs|^\S+ \([+-]/.test(line)
    : /^"?[\d<](?:[^,;|\t]*[,;|\t]){4,}/.test(line) && /[a-z]{3}/i.test(line);
}

/** A line of the layout for people. A program's own output can look like one, so ask only inside a report. */
export function parsePlain(line: string): Count | undefined {
  const fields = PLAIN.exec(line.replace(/\t/g, " "))?.groups;
  return fields && countOf(fields, trailingPercent(line));
}

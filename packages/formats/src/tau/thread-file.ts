import { InputError, isInputError } from "@rankscope/core";
import { isMeasurement, printedNumber } from "../profiles/numbers.js";
import { XmlReader } from "../profiles/xml.js";
import { HEADER } from "./layout.js";
import { THREAD_ATTRIBUTES, type Thread, type Trial, type UserEventRow } from "./trial.js";

const QUOTE = 34;
const SPACE = 32;
const POINT = 46;
const ZERO = 48;
const POWERS_OF_TEN = Float64Array.from({ length: 22 }, (_, power) => Number(`1e${power}`));
/** `"a" 1 0 5 5 0 GROUP="g"` cannot be much shorter. */
const MIN_TIMER_LINE = 10;
const USER_EVENT = /^\s*"(.*)"\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s*$/;
const THREAD_ATTRIBUTE = new RegExp(`<name>(?:${THREAD_ATTRIBUTES.join("|")})</name><value>[^<]*</value>`, "g");

/** Reads `profile.N.C.T` files. They hold nearly all of a large profile's bytes, so a timer's line is scanned by hand. */
export class ThreadFileParser {
  /** By timer + 1: the timer that followed it last time. Ranks list theirs in much the same order. */
  private readonly successor: number[] = [];
  private text = "";
  private at = 0;
  private isFirst = true;

  constructor(private readonly trial: Trial) {}

  /** Adds a file to its thread. If it throws, it has added no values. */
  parse(text: string, path: string, thread: Thread, unnamedMetric: string): void {
    const header = HEADER.exec(text);
    if (!header) throw new InputError(`${path}: ${text ? "not a TAU profile" : "the file is empty"}`);
    const count = Number(header[1]);
    if (count * MIN_TIMER_LINE > text.length) {
      throw new InputError(`${path}: too short for the ${header[1]} timers that its first line announces`);
    }
    this.text = text;
    this.at = header.index + header[0].length;
    const firstTimer = this.startOfQuotedLine();
    const comments = text.slice(this.at, firstTimer);
    this.at = firstTimer;
    const timer = new Int32Array(count);
    const values = new Float64Array(3 * count);
    for (let row = 0; row < count; row++) {
      timer[row] = this.timerLine(row > 0 ? timer[row - 1] : -1, values, 3 * row);
      if (timer[row] < 0) throw new InputError(`${path}: timer ${row + 1} of ${count} is cut short or damaged`);
    }
    const rest = text.slice(this.at);
    if (/^\s*"/.test(rest)) throw new InputError(`${path}: has more than the ${count} timers that it announces`);

    const name = header[2]?.trim() || (/hw_counters/i.test(header[0]) ? unnamedMetric : "TIME");
    thread.timers.push({ metrics: [this.trial.metrics.idOf(name)], timer, values });
    if (thread.timers.length > 1) return;
    this.readMetadata(comments, path, thread);
    thread.userEvents = this.userEvents(rest, path);
  }

  private startOfQuotedLine(): number {
    const quoted = /\n[ \t]*"/g;
    quoted.lastIndex = this.at;
    return quoted.exec(this.text)?.index ?? this.text.length;
  }

  /** Reads `"name" calls subroutines exclusive inclusive profileCalls GROUP="…"`. Returns the timer, or -1. */
  private timerLine(previous: number, values: Float64Array, into: number): number {
    const { text } = this;
    const { timers, groups } = this.trial;
    while (text.charCodeAt(this.at) <= SPACE) this.at++;
    const start = this.at + 1;
    const lineEnd = text.indexOf("\n", start);
    if (text.charCodeAt(this.at) !== QUOTE || lineEnd < 0) return -1;

    let timer = this.successor[previous + 1] ?? -1;
    let end = timer < 0 ? 0 : start + timers.list[timer].length;
    if (timer < 0 || text.indexOf('"', start) !== end || text.slice(start, end) !== timers.list[timer]) {
      // A name may hold quotes, so its end is found from the right.
      const line = text.slice(start, lineEnd);
      const groupAt = line.search(/\sGROUP="/i);
      end = start + line.lastIndexOf('"', groupAt < 0 ? line.length : groupAt);
      if (end < start) return -1;
      timer = timers.idOf(text.slice(start, end));
      groups[timer] ??= groupAt < 0 ? "" : structuredClone(line.slice(groupAt + 8).replace('"', ""));
      this.successor[previous + 1] = timer;
    }
    this.at = end + 1;
    const calls = this.number();
    const subroutines = this.number();
    values[into] = calls;
    values[into + 1] = this.number();
    values[into + 2] = this.number();
    const isSound =
      this.at <= lineEnd && calls >= 0 && isMeasurement(subroutines + values[into + 1] + values[into + 2]);
    this.at = lineEnd;
    return isSound && Number.isInteger(calls) ? timer : -1;
  }

  /** The digits of "%.16G" can exceed 2^53, and are then off by a part in 10^16. */
  private number(): number {
    const { text } = this;
    let { at } = this;
    while (text.charCodeAt(at) <= SPACE) at++;
    const start = at;
    let digits = 0;
    let point = -1;
    for (; ; at++) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
      else if (digit === POINT - ZERO && point < 0 && at > start) point = at;
      else break;
    }
    const end = at;
    while (text.charCodeAt(at) > SPACE) at++;
    this.at = at;
    if (at > end || at === start || at - start > POWERS_OF_TEN.length) return printedNumber(text.slice(start, at));
    return point < 0 ? digits : digits / POWERS_OF_TEN[end - point - 1];
  }

  private readMetadata(comments: string, path: string, thread: Thread): void {
    const start = comments.indexOf("<metadata>");
    if (start < 0) return;
    let name = "";
    const xml = new XmlReader(path, {
      close: (tag, text) => {
        if (tag === "name") name = text;
        else if (tag === "value") this.trial.describe(name, text, thread);
      },
    });
    try {
      xml.write(this.isFirst ? comments.slice(start) : `<m>${comments.match(THREAD_ATTRIBUTE)?.join("") ?? ""}</m>`);
    } catch (error) {
      // TAU copies some values, such as command lines, without escaping them. No measurement depends on the rest.
      if (!isInputError(error)) throw error;
    }
    this.isFirst = false;
  }

  private userEvents(text: string, path: string): UserEventRow[] {
    const header = /^[ \t]*(\d+)[ \t]+userevents/im.exec(text);
    if (!header) return [];
    const rows: UserEventRow[] = [];
    for (const line of text.slice(header.index).split("\n")) {
      const match = USER_EVENT.exec(line);
      if (!match) continue;
      const [count, max, min, mean, sumOfSquares] = match.slice(2).map((field) => printedNumber(field));
      rows.push({ event: this.trial.userEvents.idOf(match[1]), count, min, max, mean, sumOfSquares });
    }
    if (rows.length < Number(header[1]) && !this.trial.warnings.some(({ code }) => code === "damaged-user-events")) {
      const message = `${path} is the first file that lacks some of its user events. Message counts are lower bounds.`;
      this.trial.warnings.push({ code: "damaged-user-events", message, repair: true });
    }
    return rows;
  }
}

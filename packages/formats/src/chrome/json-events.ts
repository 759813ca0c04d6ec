import { type Files, InputError, readBytes } from "@rankscope/core";
import { BrokenGzip, HEAD_BYTES, streamContent } from "../bytes/content.js";
import { decodeText, headText } from "../bytes/text.js";
import { jsonStart } from "./layout.js";

export type JsonObject = Readonly<Record<string, unknown>>;

const MAX_EVENT_LENGTH = 64 << 20;
const MAX_NESTING = 1000;
/** What lies around the events is kept up to this length, for the run's metadata. */
const MAX_OUTER_LENGTH = 16 << 20;
const KEY_LENGTH = 200;
const [QUOTE, BACKSLASH, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [...'"\\{}[]'].map((text) =>
  text.charCodeAt(0),
);
/** A double cannot hold the nanoseconds of such a timestamp, so it is made a string before it is parsed. */
const LONG_TIMESTAMP = /("ts"\s*:\s*)(\d{13,}\.\d+)(?![\deE])/g;

export const isObject = (value: unknown): value is JsonObject => typeof value === "object" && value !== null;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Finds where each event ends, so that JSON.parse can take a piece's events without ever seeing the whole file. */
class EventSplitter {
  malformed = 0;
  /** The text outside the array of events, or undefined if there is too much of it. */
  outer: string | undefined = "";
  /** The start of an event that goes on in the next piece. */
  unfinished = "";
  /** Where the array of events ends in `outer`. */
  arrayEnd = 0;
  private depth = 0;
  place: "before" | "inside" | "after" = "before";
  private arrayDepth = -1;
  private isInString = false;
  private isEscaped = false;
  private outerTail = "";

  constructor(
    private readonly path: string,
    private readonly onEvent: (event: JsonObject) => void,
  ) {}

  push(text: string): void {
    for (let at = 0; at < text.length; ) at = this.place === "inside" ? this.inside(text, at) : this.outside(text, at);
  }

  /** The place of the next bracket or brace outside a string, or the text's length. */
  private nextBracket(text: string, from: number): number {
    let at = from;
    let { isInString } = this;
    if (this.isEscaped && at < text.length) {
      at++;
      this.isEscaped = false;
    }
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) isInString = !isInString;
      else if (isInString) {
        if (code === BACKSLASH && ++at === text.length) this.isEscaped = true;
      } else if (code === OPEN_BRACE || code === CLOSE_BRACE || code === OPEN_BRACKET || code === CLOSE_BRACKET) break;
    }
    this.isInString = isInString;
    return Math.min(at, text.length);
  }

  /** Follows the bracket at a place, and says whether it opens. */
  private step(code: number): boolean {
    const opens = code === OPEN_BRACE || code === OPEN_BRACKET;
    this.depth += opens ? 1 : -1;
    if (this.depth <= MAX_NESTING) return opens;
    throw new InputError(
      `${this.path}: its JSON nests more than 1,000 deep, which is the limit. The file is probably damaged.`,
    );
  }

  private outside(text: string, from: number): number {
    const at = this.nextBracket(text, from);
    const passed = text.slice(from, at + 1);
    this.outerTail = (this.outerTail + passed.slice(-KEY_LENGTH)).slice(-KEY_LENGTH);
    this.outer = this.outer !== undefined && this.outer.length < MAX_OUTER_LENGTH ? this.outer + passed : undefined;
    if (at === text.length || !this.step(text.charCodeAt(at)) || text[at] !== "[") return at + 1;
    if (
      this.place === "before" &&
      (this.depth === 1 || (this.depth === 2 && /"traceEvents"\s*:\s*\[$/.test(this.outerTail)))
    ) {
      this.place = "inside";
      this.arrayDepth = this.depth;
    }
    return at + 1;
  }

  private inside(text: string, from: number): number {
    /** The start and end of each whole event. */
    const bounds: number[] = [];
    let start = from;
    let at = this.nextBracket(text, from);
    for (; at < text.length; at = this.nextBracket(text, at + 1)) {
      const opens = this.step(text.charCodeAt(at));
      if (opens && this.depth === this.arrayDepth + 1) start = at;
      if (opens || this.depth > this.arrayDepth) continue;
      if (this.depth < this.arrayDepth) break;
      if (this.unfinished) this.parseOne(this.unfinished + text.slice(start, at + 1));
      else bounds.push(start, at + 1);
      this.unfinished = "";
    }
    this.parseAll(text, bounds);
    if (this.depth > this.arrayDepth) this.unfinished += text.slice(start);
    if (this.unfinished.length > MAX_EVENT_LENGTH) {
      throw new InputError(
        `${this.path}: an event is longer than 64 MiB, which is the limit. The file is probably damaged.`,
      );
    }
    if (this.depth < this.arrayDepth) {
      this.place = "after";
      if (this.outer !== undefined) this.outer += text[at];
      this.arrayEnd = this.outer?.length ?? 0;
    }
    return at + 1;
  }

  private parseAll(text: string, bounds: readonly number[]): void {
    if (bounds.length === 0) return;
    const events = parsed(`[${text.slice(bounds[0], bounds.at(-1)).replace(LONG_TIMESTAMP, '$1"$2"')}]`);
    if (Array.isArray(events)) for (const event of events) this.take(event);
    else for (let at = 0; at < bounds.length; at += 2) this.parseOne(text.slice(bounds[at], bounds[at + 1]));
  }

  private parseOne(text: string): void {
    const exact = text.replace(LONG_TIMESTAMP, '$1"$2"');
    // Python and printf write these in arguments, though JSON has no such numbers.
    this.take(parsed(exact) ?? parsed(exact.replace(/(: ?)-?(nan|inf|infinity)\b/gi, "$1null")));
  }

  private take(event: unknown): void {
    if (isObject(event) && !Array.isArray(event)) this.onEvent(event);
    else this.malformed++;
  }
}

export interface TraceFile {
  /** The members around `traceEvents`. */
  readonly members: JsonObject;
  /** Events that are no JSON objects. */
  readonly malformed: number;
  readonly damage?: string;
}

function damageOf(
  { place, unfinished, outer = "", arrayEnd }: EventSplitter,
  isArray: boolean,
  isWhole: boolean,
): string | undefined {
  // The format lets a bare array go unclosed, so that a tracer need not end in order.
  if (unfinished || (!isArray && !isWhole && place !== "after")) return "the file is cut short";
  const hasMoreEvents = !isWhole && /"ph"\s*:/.test(outer.slice(arrayEnd));
  return hasMoreEvents ? "it goes on after the end of its array of events" : undefined;
}

/** Gives `onEvent` each event of a file, in the file's order. */
export async function readJsonEvents(
  files: Files,
  path: string,
  onEvent: (event: JsonObject) => void,
): Promise<TraceFile> {
  const splitter = new EventSplitter(path, onEvent);
  const head = await headText(await readBytes(files, path, HEAD_BYTES));
  const start = jsonStart(head);
  if (start < 0) throw new InputError(`${path}: not a Chrome trace, though it is named like the others. Move it away.`);
  let skipped = 0;
  let damage: string | undefined;
  try {
    for await (const text of decodeText(streamContent(files, path))) {
      splitter.push(skipped < start ? text.slice(start - skipped) : text);
      skipped += text.length;
    }
  } catch (error) {
    if (!(error instanceof BrokenGzip)) throw error;
    damage = error.damage;
  }
  const { outer = "", place, malformed } = splitter;
  const members = parsed(place === "inside" ? `${outer}]}` : outer.slice(0, outer.lastIndexOf("}") + 1));
  const isWhole = place !== "inside" && members !== undefined;
  return {
    members: isObject(members) ? members : {},
    malformed,
    damage: damage ?? damageOf(splitter, head[start] === "[", isWhole),
  };
}

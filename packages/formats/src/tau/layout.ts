import { headText } from "../profiles/head.js";

/** `profile.NODE.CONTEXT.THREAD`. A dump is the same, written while the program ran. */
export const THREAD_FILE = /^(profile|dump)\.(-1|\d+)\.(\d+)\.(\d+)$/i;
export const METRIC_FOLDER = /^MULTI__/i;
/** The first line of a thread's file: the number of timers, and the metric unless it is time. */
export const HEADER = /^[ \t]*(\d+)[ \t]+templated_functions(?:_hw_counters|_MULTI_(.*))?[ \t]*$/im;

/** Which of the formats that hold a whole run these bytes start, once unzipped. */
export function wrappedFormat(head: Uint8Array): "packed" | "xml" | undefined {
  if (String.fromCharCode(...head.subarray(0, 6)) === "\0P\0P\0K") return "packed";
  return /^\s{0,80}<profile_xml>|[\r\n>]<profile_xml>\s*</.test(headText(head)) ? "xml" : undefined;
}

/** `profile.NODE.CONTEXT.THREAD`. A dump is the same, written while the program ran. */
export const THREAD_FILE = /^(profile|dump)\.(-1|\d+)\.(\d+)\.(\d+)(?:\.gz)?$/i;
export const METRIC_FOLDER = /^MULTI__/i;
/** The first line of a thread's file: the number of timers, and the metric unless it is time. */
export const HEADER = /^[ \t]*(\d+)[ \t]+templated_functions(?:_hw_counters|_MULTI_(.*))?[ \t]*$/im;

/** Which of the formats that hold a whole run this text starts. */
export function wrappedFormat(head: string): "packed" | "xml" | undefined {
  if (head.startsWith("\0P\0P\0K")) return "packed";
  return /^\s{0,80}<profile_xml>|[\r\n>]<profile_xml>\s*</.test(head) ? "xml" : undefined;
}

/** Where the JSON starts, below any output of the job, or -1. */
export function jsonStart(text: string): number {
  const match = /^[ \t]{0,80}(?=\[\s*[{\]]|\{\s*")/m.exec(text);
  return match ? match.index + match[0].length : -1;
}

export function isChromeTrace(text: string): boolean {
  const start = jsonStart(text);
  return start >= 0 && (text[start] === "[" ? /"ph"\s*:/ : /"traceEvents"\s*:/).test(text);
}

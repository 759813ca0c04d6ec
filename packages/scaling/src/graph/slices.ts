/** Stretches of a sequence of calls that are passes through the same piece of the program, on any rank. */
export class Slices {
  readonly start: number[] = [];
  readonly end: number[] = [];
  /** How many ranks each one stands for. */
  readonly ranks: number[] = [];
  /** The sum of `ranks`. */
  passes = 0;

  get length(): number {
    return this.start.length;
  }

  /** An empty stretch is no pass. */
  add(start: number, end: number, ranks: number): void {
    if (end <= start) return;
    this.start.push(start);
    this.end.push(end);
    this.ranks.push(ranks);
    this.passes += ranks;
  }
}

/** Where `site` occurs in a stretch. Calls in a row are one occurrence, from `starts[k]` up to `ends[k]`. */
export function occurrences(
  sites: Int32Array,
  site: number,
  start: number,
  end: number,
): { starts: number[]; ends: number[] } {
  const [starts, ends]: number[][] = [[], []];
  for (let at = start; at < end; at++) {
    if (sites[at] !== site) continue;
    starts.push(at);
    while (at < end && sites[at] === site) at++;
    ends.push(at);
  }
  return { starts, ends };
}

/** A first or last iteration that is longer than this many of the others holds code from outside the loop. */
const OVERSIZED = 2;

/** Cuts a stretch into iterations that hold `anchor` once each. What lies outside the cuts is not part of the loop. */
export function iterationCuts(sites: Int32Array, anchor: number, start: number, end: number): number[] {
  const { starts, ends } = occurrences(sites, anchor, start, end);
  if (starts.length < 2) return [start, end];
  // The calls that precede both the first and the second anchor open the loop's body.
  let lead = 0;
  const between = starts[1] - ends[0];
  while (lead < between && starts[0] - lead > start && sites[starts[0] - lead - 1] === sites[starts[1] - lead - 1])
    lead++;
  const longest = starts.reduce((most, at, k) => (k > 0 ? Math.max(most, at - starts[k - 1]) : most), 0);
  const isLast = lead === between || (ends[ends.length - 1] === end && starts[0] > start);
  if (isLast) return [ends[0] - start > OVERSIZED * longest ? starts[0] - lead : start, ...ends];
  const cuts = starts.map((at, k) => Math.max(at - lead, ends[k - 1] ?? start));
  const last = cuts[cuts.length - 1];
  const usual = Math.max(last + last - cuts[cuts.length - 2], ends[ends.length - 1]);
  cuts.push(end - last > OVERSIZED * longest ? usual : end);
  return cuts;
}

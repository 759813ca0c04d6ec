/** A track's rows are a time, a duration, a name and a note (see notes.ts). */
export const ROW_FIELDS = 4;
/** These durations stand for the two halves of a call that a file gives apart. */
export const BEGIN = -1;
export const END = -2;
export const NO_NAME = -1;

/** A track's calls, by column. */
export interface Spans {
  /** The calls, outer and earlier ones first. */
  readonly order: Uint32Array;
  /** Each call's start, duration, region and note, from `ROW_FIELDS * call` on. An unfinished one lasts for ever. */
  readonly rows: Float64Array;
  /** Set if all come from B and E events, whose order tells the nesting even of calls that take no time. */
  readonly closeOrder?: Float64Array;
  readonly strayEnds: number;
}

function sorted(rows: Uint32Array, compare: (a: number, b: number) => number): Uint32Array {
  const isSorted = rows.every((row, at) => at === 0 || compare(rows[at - 1], row) <= 0);
  // A plain array is merged in runs, which suits events that are nearly in order.
  return isSorted ? rows : Uint32Array.from(Array.from(rows).sort(compare));
}

function rowsWhere(rows: Float64Array, test: (duration: number) => boolean): Uint32Array {
  const found = new Uint32Array(rows.length / ROW_FIELDS);
  let count = 0;
  for (let row = 0; row < found.length; row++) if (test(rows[row * ROW_FIELDS + 1])) found[count++] = row;
  return found.subarray(0, count);
}

/** Whether B and E events pair up like brackets, whatever their names. */
function isBalanced(rows: Float64Array, marks: Uint32Array): boolean {
  let depth = 0;
  for (let at = 0; at < marks.length && depth >= 0; at++) depth += rows[marks[at] * ROW_FIELDS + 1] === BEGIN ? 1 : -1;
  return depth === 0;
}

/**
 * Gives each B event the duration up to its E event, which names it or else ends the innermost. The format does not
 * ask for equal names, so an E event that names nothing open is a stray one only if the events do not pair up.
 */
export function spansOf(rows: Float64Array): Spans {
  const time = (row: number): number => rows[row * ROW_FIELDS];
  const marks = sorted(
    rowsWhere(rows, (duration) => duration < 0),
    (a, b) => time(a) - time(b) || a - b,
  );
  const isPure = marks.length * ROW_FIELDS === rows.length;
  const closeOrder = new Float64Array(isPure ? marks.length : 0).fill(Number.POSITIVE_INFINITY);
  const isOpen = (row: number): boolean => rows[row * ROW_FIELDS + 1] === Number.POSITIVE_INFINITY;
  const begins: number[] = [];
  const open: number[] = [];
  const openByName = new Map<number, number[]>();
  const pairsUp = isBalanced(rows, marks);
  let strayEnds = 0;
  for (const row of marks) {
    const name = rows[row * ROW_FIELDS + 2];
    if (rows[row * ROW_FIELDS + 1] === BEGIN) {
      rows[row * ROW_FIELDS + 1] = Number.POSITIVE_INFINITY;
      begins.push(row);
      open.push(row);
      openByName.get(name)?.push(row) ?? openByName.set(name, [row]);
      continue;
    }
    const innermost = open.length > 0 ? rows[open[open.length - 1] * ROW_FIELDS + 2] : NO_NAME;
    const begin =
      openByName.get(name)?.pop() ?? (name === NO_NAME || pairsUp ? openByName.get(innermost)?.pop() : undefined);
    if (begin === undefined) {
      strayEnds++;
      continue;
    }
    rows[begin * ROW_FIELDS + 1] = time(row) - time(begin);
    if (isPure) closeOrder[begin] = begins.length;
    while (open.length > 0 && !isOpen(open[open.length - 1])) open.pop();
  }
  if (isPure) return { order: Uint32Array.from(begins), rows, closeOrder, strayEnds };
  const duration = (row: number): number => rows[row * ROW_FIELDS + 1];
  const order = sorted(
    rowsWhere(rows, (length) => length !== END),
    (a, b) => time(a) - time(b) || duration(b) - duration(a) || a - b,
  );
  return { order, rows, strayEnds };
}

/**
 * A stream runs one thing at a time, so work that seems to start early starts when the work before it ends. That
 * keeps the stream's busy time. Returns how many were moved by more than `slack`, and the time that those lost.
 * `busyUntil` is where the work before these ends.
 */
export function serialise(
  { order, rows }: Spans,
  slack: number,
  busyUntil: number,
): { moved: number; lost: number; reached: number } {
  let [reached, moved, lost] = [busyUntil, 0, 0];
  for (const row of order) {
    const at = row * ROW_FIELDS;
    const early = reached - rows[at];
    if (early > 0) {
      if (early > slack) {
        moved++;
        lost += Math.min(early, rows[at + 1]);
      }
      rows[at] = reached;
      rows[at + 1] = Math.max(0, rows[at + 1] - early);
    }
    if (Number.isFinite(rows[at + 1])) reached = rows[at] + rows[at + 1];
  }
  return { moved, lost, reached };
}

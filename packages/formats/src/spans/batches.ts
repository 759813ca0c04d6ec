import { grown } from "@rankscope/core/internal";
import type { Spool } from "../interleaved/spool.js";
import { ROW_FIELDS } from "./spans.js";

const GROUP_ROWS = 1024;

/**
 * A track's whole calls in batches of about `batchRows`, so that they need not all be in memory to be sorted. All
 * calls of a batch start before those of the next, and keep their order within it. A batch lasts until the next.
 */
export function* batchesByStart(rows: Spool, batchRows = 1 << 18): Generator<Float64Array> {
  const count = rows.length / ROW_FIELDS;
  const startOf = (row: number): number => rows.get(row * ROW_FIELDS);
  // Files are nearly in order, so most groups of rows lie within one batch.
  const groups = Array.from({ length: Math.ceil(count / GROUP_ROWS) }, (_, group) => {
    const [first, end] = [group * GROUP_ROWS, Math.min(count, (group + 1) * GROUP_ROWS)];
    const sample = startOf(first);
    let [earliest, latest] = [sample, sample];
    for (let row = first + 1; row < end; row++) {
      earliest = Math.min(earliest, startOf(row));
      latest = Math.max(latest, startOf(row));
    }
    return { first, end, sample, earliest, latest };
  });
  const cuts = Float64Array.from(groups, ({ sample }) => sample)
    .sort()
    .filter((_, group) => group > 0 && (group * GROUP_ROWS) % batchRows === 0);
  let batch = new Float64Array(0);
  let from = Number.NEGATIVE_INFINITY;
  for (const to of [...cuts, Number.POSITIVE_INFINITY]) {
    let length = 0;
    for (const { first, end, earliest, latest } of groups) {
      if (latest < from || earliest >= to) continue;
      batch = grown(batch, length + (end - first) * ROW_FIELDS);
      for (let row = first; row < end; row++) {
        if (startOf(row) < from || startOf(row) >= to) continue;
        for (let field = 0; field < ROW_FIELDS; field++) batch[length++] = rows.get(row * ROW_FIELDS + field);
      }
    }
    if (length > 0) yield batch.subarray(0, length);
    from = to;
  }
}

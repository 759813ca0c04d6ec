/** How to read one column. `value` gives NaN where it is unknown. */
export interface Field {
  /** A function makes it a column of text, by naming each value. */
  readonly type: "int32" | "int64" | "float64" | ((value: number) => string);
  value(row: number, location: number): number;
}

/** The rows of a dataframe, still in the run's own tables. A location has those from `first` up to `end`. */
export interface Source {
  readonly first: ArrayLike<number>;
  readonly end: ArrayLike<number>;
  isSelected(row: number, location: number): boolean;
  readonly fields: Readonly<Record<string, Field>>;
}

export type Values = Int32Array | Float64Array | (number | string | null)[];

/** Rows are copied this many at a time, so that a table that went to disk comes back only once. */
const CHUNK_ROWS = 4096;

export function countRows({ first, end, isSelected }: Source): number {
  let count = 0;
  for (let location = 0; location < first.length; location++) {
    for (let row = first[location]; row < end[location]; row++) if (isSelected(row, location)) count++;
  }
  return count;
}

/** A typed array has no null, so a column with an unknown value is a plain array. */
function valuesOf({ type }: Field, numbers: Float64Array): Values {
  if (typeof type !== "function" && !numbers.includes(Number.NaN))
    return type === "int32" ? new Int32Array(numbers) : numbers;
  const values: (number | string | null)[] = new Array(numbers.length);
  for (let at = 0; at < numbers.length; at++) {
    const value = numbers[at];
    values[at] = Number.isNaN(value) ? null : typeof type === "function" ? type(value) : value;
  }
  return values;
}

/** Hands out the selected rows of a source in order, by location and then in time. */
export class SourceReader {
  private location = 0;
  private row: number;
  private readonly rows = new Int32Array(CHUNK_ROWS);
  private readonly locations = new Int32Array(CHUNK_ROWS);

  constructor(private readonly source: Source) {
    this.row = source.first[0];
  }

  /** The next `count` rows, or as many as are left. */
  read(count: number): { length: number; columns: Record<string, Values> } {
    const { rows, locations } = this;
    const fields = Object.entries(this.source.fields);
    const numbers = fields.map(() => new Float64Array(count));
    let length = 0;
    for (let found = this.select(count); found > 0; found = this.select(count - length)) {
      for (const [index, [, { value }]] of fields.entries()) {
        const column = numbers[index];
        for (let at = 0; at < found; at++) column[length + at] = value(rows[at], locations[at]);
      }
      length += found;
    }
    const columns = fields.map(([name, field], index) => [name, valuesOf(field, numbers[index].subarray(0, length))]);
    return { length, columns: Object.fromEntries(columns) };
  }

  *batches(count: number): Generator<Record<string, Values>> {
    for (let batch = this.read(count); batch.length > 0; batch = this.read(count)) yield batch.columns;
  }

  private select(wanted: number): number {
    const { first, end, isSelected } = this.source;
    let found = 0;
    while (found < Math.min(wanted, CHUNK_ROWS) && this.location < first.length) {
      if (this.row >= end[this.location]) this.row = first[++this.location];
      else if (isSelected(this.row++, this.location)) {
        this.rows[found] = this.row - 1;
        this.locations[found++] = this.location;
      }
    }
    return found;
  }
}

import { Matrix, QrDecomposition } from "ml-matrix";
import type { Hypothesis, Place, Point, Term } from "./terms.js";

/** A sum of terms with their coefficients. */
export interface Sum {
  readonly terms: Hypothesis;
  readonly coefficients: readonly number[];
}

export function sumAt({ terms, coefficients }: Sum, place: Place): number {
  let total = 0;
  for (let index = 0; index < terms.length; index++) total += coefficients[index] * terms[index].at(place);
  return total;
}

const [designs, targets]: Matrix[][][] = [[], []];

/** Allocating a small matrix takes longer than solving it, so one of each shape is kept. */
function scratch(kept: Matrix[][], rows: number, columns: number): Matrix {
  if (rows > 32) return new Matrix(rows, columns);
  kept[rows] ??= [];
  kept[rows][columns] ??= new Matrix(rows, columns);
  return kept[rows][columns];
}

/** Points to fit, with how much each one counts. Errors are relative, because times span orders of magnitude. */
export class Sample {
  private readonly scales: number[];
  private readonly columns = new Map<Term, number[]>();

  constructor(
    readonly points: readonly Point[],
    private readonly weights: readonly number[],
  ) {
    const values = points.map(({ value }) => value);
    const floor = values.includes(0) ? Math.max(...values) / 10 : 0;
    this.scales = values.map((value) => value + floor || 1);
  }

  /** Least squares on the first `count` points. Null if they cannot tell the terms apart. */
  fit(terms: Hypothesis, count = this.points.length): Sum | null {
    if (count < terms.length) return null;
    const design = scratch(designs, count, terms.length);
    const wanted = scratch(targets, count, 1);
    for (let row = 0; row < count; row++) wanted.set(row, 0, this.points[row].value * this.factor(row));
    // Columns of one length keep the decomposition well conditioned.
    const lengths = terms.map((term, index) => {
      const column = this.column(term);
      let squares = 0;
      for (let row = 0; row < count; row++) squares += (column[row] * this.factor(row)) ** 2;
      const length = Math.sqrt(squares) || 1;
      for (let row = 0; row < count; row++) design.set(row, index, (column[row] * this.factor(row)) / length);
      return length;
    });
    const decomposition = new QrDecomposition(design);
    if (!decomposition.isFullRank()) return null;
    const solution = decomposition.solve(wanted);
    const coefficients = lengths.map((length, index) => solution.get(index, 0) / length);
    return coefficients.every(Number.isFinite) ? { terms, coefficients } : null;
  }

  /** The relative error at a point, between 0 and 2. */
  error({ terms, coefficients }: Sum, row: number): number {
    let fitted = 0;
    for (let index = 0; index < terms.length; index++) fitted += coefficients[index] * this.column(terms[index])[row];
    return (2 * Math.abs(fitted - this.points[row].value)) / (Math.abs(fitted) + this.scales[row]);
  }

  /** The weighted root mean square of the errors, allowing for the coefficients that were fitted. */
  misfit(sum: Sum): number {
    let [squares, total] = [0, 0];
    for (let row = 0; row < this.weights.length; row++) {
      const weight = this.weights[row];
      squares += (weight * this.error(sum, row)) ** 2;
      total += weight ** 2;
    }
    const count = this.points.length;
    return Math.sqrt(((squares / total) * count) / Math.max(1, count - sum.terms.length));
  }

  private factor(row: number): number {
    return this.weights[row] / this.scales[row];
  }

  private column(term: Term): number[] {
    let column = this.columns.get(term);
    if (!column) {
      column = this.points.map((point) => term.at(point));
      this.columns.set(term, column);
    }
    return column;
  }
}

/** Conjugate gradients stop when the squared gradient has fallen by this factor, or after so many multiplications. */
const TOLERANCE = 1e-16;
const MAX_WORK = 1e8;

/**
 * Weighted least squares with few unknowns in each equation. A run may have 100,000 clocks, which no dense solver
 * can hold.
 */
export class SparseSystem {
  private readonly ends: number[] = [];
  private readonly unknowns: number[] = [];
  private readonly factors: number[] = [];
  private readonly targets: number[] = [];
  private readonly weights: number[] = [];

  constructor(private readonly size: number) {}

  /** Adds a term to the equation that `equals` will end. */
  term(unknown: number, factor: number): void {
    this.unknowns.push(unknown);
    this.factors.push(factor);
  }

  equals(target: number, uncertainty: number): void {
    this.ends.push(this.unknowns.length);
    this.targets.push(target);
    this.weights.push(uncertainty ** -2);
  }

  /** Conjugate gradients on the normal equations, scaled by their diagonal. */
  solve(): Float64Array {
    const { size, ends, unknowns, factors, targets, weights } = this;
    const [solution, diagonal, gradient, direction, product] = Array.from({ length: 5 }, () => new Float64Array(size));
    for (let row = 0, at = 0; row < ends.length; row++) {
      for (; at < ends[row]; at++) {
        diagonal[unknowns[at]] += weights[row] * factors[at] ** 2;
        gradient[unknowns[at]] += weights[row] * factors[at] * targets[row];
      }
    }
    const scale = diagonal.map((value) => (value > 0 ? 1 / value : 0));
    const norm = (): number => gradient.reduce((sum, value, k) => sum + value * value * scale[k], 0);
    const first = norm();
    const steps = Math.min(4 * size + 20, Math.max(50, MAX_WORK / factors.length));
    for (let step = 0, now = first, before = first; step < steps && now > first * TOLERANCE; step++) {
      for (let k = 0; k < size; k++) direction[k] = gradient[k] * scale[k] + (direction[k] * now) / before;
      const length = now / this.multiply(direction, product);
      for (let k = 0; k < size; k++) {
        solution[k] += length * direction[k];
        gradient[k] -= length * product[k];
      }
      [before, now] = [now, norm()];
    }
    return solution;
  }

  /** Sets `product` to the normal matrix times `vector`, and returns that times `vector` again. */
  private multiply(vector: Float64Array, product: Float64Array): number {
    const { ends, unknowns, factors, weights } = this;
    let curvature = 0;
    product.fill(0);
    for (let row = 0, start = 0; row < ends.length; start = ends[row++]) {
      let sum = 0;
      for (let at = start; at < ends[row]; at++) sum += factors[at] * vector[unknowns[at]];
      for (let at = start; at < ends[row]; at++) product[unknowns[at]] += weights[row] * factors[at] * sum;
      curvature += weights[row] * sum * sum;
    }
    return curvature;
  }
}

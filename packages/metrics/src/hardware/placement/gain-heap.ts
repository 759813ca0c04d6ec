/** Vertices by gain, highest first. Of equal gains the latest comes first, which keeps a run of moves in one place. */
export class GainHeap {
  length = 0;
  private readonly vertices: Int32Array;
  /** By vertex: its place in `vertices` plus one, or 0. */
  private readonly places: Int32Array;
  private readonly stamps: Int32Array;
  private clock = 0;

  constructor(private readonly gains: Float64Array) {
    this.vertices = new Int32Array(gains.length);
    this.places = new Int32Array(gains.length);
    this.stamps = new Int32Array(gains.length);
  }

  get top(): number {
    return this.vertices[0];
  }

  clear(): void {
    this.length = this.clock = 0;
    this.places.fill(0);
  }

  /** Adds a vertex, or moves it to where its new gain belongs. */
  update(vertex: number): void {
    this.stamps[vertex] = ++this.clock;
    this.settle(vertex, this.places[vertex] === 0 ? this.length++ : this.places[vertex] - 1);
  }

  pop(): number {
    const { top } = this;
    const last = this.vertices[--this.length];
    if (this.length > 0) this.settle(last, 0);
    this.places[top] = 0;
    return top;
  }

  private isBefore(a: number, b: number): boolean {
    const { gains, stamps } = this;
    return gains[a] > gains[b] || (gains[a] === gains[b] && stamps[a] > stamps[b]);
  }

  private settle(vertex: number, start: number): void {
    const { vertices, length } = this;
    let place = start;
    while (place > 0 && this.isBefore(vertex, vertices[(place - 1) >> 1])) {
      this.put(vertices[(place - 1) >> 1], place);
      place = (place - 1) >> 1;
    }
    for (let child = 2 * place + 1; child < length; child = 2 * place + 1) {
      if (child + 1 < length && this.isBefore(vertices[child + 1], vertices[child])) child++;
      if (!this.isBefore(vertices[child], vertex)) break;
      this.put(vertices[child], place);
      place = child;
    }
    this.put(vertex, place);
  }

  private put(vertex: number, place: number): void {
    this.vertices[place] = vertex;
    this.places[vertex] = place + 1;
  }
}

import { InputError } from "@rankscope/core";
import { unzlibSync } from "fflate";
import { isMeasurement } from "../profiles/numbers.js";
import { type Element, field } from "./anchor.js";

type Decode = (view: DataView, at: number, isLittle: boolean) => number;

/** Signed even where the file says unsigned: a counter that is a difference of two can be negative. */
const int64: Decode = (view, at, isLittle) =>
  view.getInt32(at + (isLittle ? 4 : 0), isLittle) * 2 ** 32 + view.getUint32(at + (isLittle ? 0 : 4), isLittle);
const double: Decode = (view, at, isLittle) => view.getFloat64(at, isLittle);

/** The types whose values can be summed, with their sizes. FLOAT and INTEGER are CUBE 3's names. */
const TYPES = new Map<string, readonly [number, Decode]>([
  ["DOUBLE", [8, double]],
  ["FLOAT", [8, double]],
  ["INTEGER", [8, int64]],
  ["INT64", [8, int64]],
  ["UINT64", [8, int64]],
  ["INT32", [4, (view, at, isLittle) => view.getInt32(at, isLittle)]],
  ["UINT32", [4, (view, at, isLittle) => view.getUint32(at, isLittle)]],
  ["INT16", [2, (view, at, isLittle) => view.getInt16(at, isLittle)]],
  ["UINT16", [2, (view, at, isLittle) => view.getUint16(at, isLittle)]],
  ["INT8", [1, (view, at) => view.getInt8(at)]],
  ["UINT8", [1, (view, at) => view.getUint8(at)]],
]);
const MAX_DEFLATE_RATIO = 1040;
const MAX_UNPACKED = 2 ** 31;

/** Not a minimum, a histogram, or a formula that the Cube browser evaluates. */
export function isSummable(metric: Element): boolean {
  return TYPES.has(field(metric, "dtype")) && !field(metric, "type").includes("DERIVED");
}

/** The order of an inclusive metric's rows: each root, then for every node in depth-first order all its children. */
function siblingsTogether(parents: readonly number[]): number[] {
  const children = parents.map((): number[] => []);
  for (const [node, parent] of parents.entries()) children[parent]?.push(node);
  return parents.flatMap((parent, node) => (parent < 0 ? [node, ...children[node]] : children[node]));
}

function startsWith(bytes: Uint8Array, text: string): boolean {
  return String.fromCharCode(...bytes.subarray(0, text.length)) === text;
}

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export interface Shape {
  readonly path: string;
  readonly parents: readonly number[];
  readonly locations: number;
}

/** One metric's N.index and N.data: a row of all locations' values for each call node that has any. */
export class MetricValues {
  /** The call node of each row. */
  readonly nodes: readonly number[];
  private readonly rows: readonly DataView[];
  private readonly isInclusive: boolean;
  private readonly isLittle: boolean;
  private readonly size: number;
  private readonly decode: Decode;

  constructor(
    private readonly metric: Element,
    index: Uint8Array,
    data: Uint8Array,
    private readonly shape: Shape,
  ) {
    [this.size, this.decode] = TYPES.get(field(metric, "dtype")) as readonly [number, Decode];
    this.isInclusive = field(metric, "type") === "INCLUSIVE";
    if (!startsWith(index, "CUBEX.INDEX") || index.length < 18) this.fail("its index is not one");
    // The writer stores a 1 in its own byte order.
    this.isLittle = index[11] === 1;
    this.nodes = this.readIndex(viewOf(index));
    this.rows = startsWith(data, "ZCUBEX.DATA") ? this.unpackRows(data.subarray(11)) : this.plainRows(data);
  }

  /** Adds `factor` times a location's exclusive values to `into`, by call node. */
  addExclusive(location: number, into: Float64Array, factor = 1): void {
    const { nodes, rows, decode, isLittle, isInclusive } = this;
    const { parents } = this.shape;
    const at = location * this.size;
    for (let row = 0; row < rows.length; row++) {
      const value = factor * decode(rows[row], at, isLittle);
      if (!isMeasurement(value)) this.fail("a value is not a number");
      const node = nodes[row];
      into[node] += value;
      if (isInclusive && parents[node] >= 0) into[parents[node]] -= value;
    }
  }

  private readIndex(index: DataView): number[] {
    const { parents } = this.shape;
    const order = this.isInclusive ? siblingsTogether(parents) : [...parents.keys()];
    const isDense = index.getUint8(17) === 0;
    if (isDense) return order;
    const count = index.byteLength < 22 ? Number.NaN : index.getUint32(18, this.isLittle);
    if (!(22 + 4 * count <= index.byteLength)) this.fail("its index is cut short");
    return Array.from({ length: count }, (_, row) => {
      return order[index.getUint32(22 + 4 * row, this.isLittle)] ?? this.fail("its index names an unknown call path");
    });
  }

  private plainRows(data: Uint8Array): DataView[] {
    const rowBytes = this.shape.locations * this.size;
    if (!startsWith(data, "CUBEX.DATA") || data.length < 10 + this.nodes.length * rowBytes) {
      this.fail("its values are cut short");
    }
    return this.nodes.map((_, row) => viewOf(data.subarray(10 + row * rowBytes, 10 + (row + 1) * rowBytes)));
  }

  /** A count, then for each row its offset unpacked, its offset packed and its packed size, then the zlib streams. */
  private unpackRows(data: Uint8Array): DataView[] {
    const rowBytes = this.shape.locations * this.size;
    const word = (at: number): number => int64(viewOf(data), 8 * at, this.isLittle);
    const count = data.length < 8 ? Number.NaN : word(0);
    const start = 8 + 24 * count;
    const unpacked = this.nodes.length * rowBytes;
    if (!(count >= this.nodes.length && start <= data.length && unpacked <= data.length * MAX_DEFLATE_RATIO)) {
      this.fail("its values are cut short");
    }
    if (unpacked > MAX_UNPACKED) this.fail("it unpacks to more than 2 GiB, the limit for one metric");
    return this.nodes.map((_, row) => {
      const from = start + word(2 + 3 * row);
      const packed = data.subarray(from, from + word(3 + 3 * row));
      let bytes: Uint8Array | undefined;
      try {
        bytes = packed.length === 0 ? new Uint8Array(rowBytes) : unzlibSync(packed, { out: new Uint8Array(rowBytes) });
      } catch {
        // Reported below.
      }
      const isWhole = packed.length === word(3 + 3 * row) && bytes?.length === rowBytes;
      return isWhole && bytes ? viewOf(bytes) : this.fail("its compressed values are damaged");
    });
  }

  private fail(cause: string): never {
    const name = field(this.metric, "uniq_name");
    throw new InputError(`${this.shape.path}: the metric "${name}" cannot be read: ${cause}. Copy the file again.`);
  }
}

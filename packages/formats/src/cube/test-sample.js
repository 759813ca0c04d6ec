// A small CUBE profile in each of its layouts, for tests.
import { gzipSync, zlibSync } from "fflate";
import { packTar } from "modern-tar";

const region = (id, name, paradigm = "compiler", role = "function") =>
  `<region id="${id}" mod="a.c" begin="${id}"><name>${name}</name><paradigm>${paradigm}</paradigm><role>${role}</role></region>`;
const metric = (id, name, type, dtype) =>
  `<metric id="${id}" type="${type}"><uniq_name>${name}</uniq_name><dtype>${dtype}</dtype><uom>#</uom></metric>`;
const location = (id) => `<location Id="${id}"><name>thread</name><type>thread</type></location>`;
const card = (rank, locations) => `<systemtreenode><name>card 2</name><class>card</class><locationgroup>
  <name>Rank ${rank}</name><rank>${rank}</rank><type>process</type>${locations.map(location).join("")}</locationgroup></systemtreenode>`;

// a.out > main > (f > MPI_Send, g). Rank 1 comes first; rank 0 has a worker thread, which runs only g.
export const ANCHOR = `<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.4"><attr key="Creator" value="test"/><metrics>
  ${metric(0, "visits", "EXCLUSIVE", "UINT64")}${metric(1, "time", "INCLUSIVE", "DOUBLE")}
  ${metric(2, "max_time", "EXCLUSIVE", "MAXDOUBLE")}${metric(3, "PAPI_L2_DCM", "EXCLUSIVE", "UINT64")}
  ${metric(4, "bytes_sent", "EXCLUSIVE", "UINT64")}</metrics><program>
  ${region(0, "a.out", "measurement", "artificial")}${region(1, "main")}${region(2, "__m_MOD_f")}
  ${region(3, "MPI_Send", "mpi")}${region(4, "g")}
  <cnode calleeId="0"><cnode calleeId="1"><cnode calleeId="2"><cnode calleeId="3"/></cnode><cnode calleeId="4"/></cnode></cnode>
  </program><system><systemtreenode><name>machine M</name>${card(1, [0])}${card(0, [1, 2])}</systemtreenode></system></cube>`;

/** By metric, then by row number: a value for each location. Inclusive rows list siblings together: …, f, g, MPI_Send. */
const ROWS = {
  0: { 0: [1, 1, 0], 1: [1, 1, 0], 2: [2, 0, 0], 3: [5e9, 0, 0], 4: [1, 1, 1] },
  1: { 0: [10.5, 4, 2], 1: [10, 4, 2], 2: [6, 0, 0], 3: [3, 3, 2], 4: [2, 0, 0] },
  3: { 4: [7, -2, 0] },
  4: { 3: [640, 0, 0] },
};

export function members({ isLittle = true, isCompressed = false, isDense = false } = {}) {
  const words = (size, method, values) => {
    const view = new DataView(new ArrayBuffer(size * values.length));
    for (const [at, value] of values.entries())
      view[method](size * at, method.includes("Big") ? BigInt(value) : value, isLittle);
    return new Uint8Array(view.buffer);
  };
  const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
  const files = {};
  for (const [id, byRow] of Object.entries(ROWS)) {
    const numbers = isDense ? [0, 1, 2, 3, 4] : Object.keys(byRow).map(Number);
    const rows = numbers.map((row) => words(8, id === "1" ? "setFloat64" : "setBigInt64", byRow[row] ?? [0, 0, 0]));
    const packed = rows.map((row) => zlibSync(row));
    const table = packed.flatMap(({ length }, at) => [24 * at, join(...packed.slice(0, at)).length, length]);
    const list = isDense ? [] : words(4, "setUint32", [numbers.length, ...numbers]);
    files[`${id}.data`] = isCompressed
      ? join("ZCUBEX.DATA", words(8, "setBigInt64", [rows.length, ...table]), ...packed)
      : join("CUBEX.DATA", ...rows);
    files[`${id}.index`] = join("CUBEX.INDEX", words(4, "setUint32", [1]), [0, 0, isDense ? 0 : 1], list);
  }
  return { ...files, "anchor.xml": isCompressed ? gzipSync(Buffer.from(ANCHOR)) : Buffer.from(ANCHOR) };
}

export const archive = (files) =>
  packTar(Object.entries(files).map(([name, body]) => ({ header: { name, size: body.length }, body })));

// The kernel takes only little-endian files, so the same records in big-endian order go through the decoder that reads
// field by field.
import { EventKind } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatsPlugin } from "../plugin.js";
import { byte, enter, leave, sampleArchive } from "./test-sample.js";

/** Of every size that a compressed integer can have. */
const number = (bytes) => fc.nat(bytes).chain((size) => fc.bigInt(0n, 256n ** BigInt(size) - 1n));
const member = fc.constantFrom(-1, 0, 1, 2, 70_000);
const comm = fc.nat(1);
const message = [member, comm, number(3), number(8)];
const record = fc.oneof(
  fc.tuple(fc.constantFrom(14, 18), ...message),
  fc.tuple(fc.constantFrom(15, 19), ...message, number(8)),
  fc.tuple(fc.constantFrom(16, 17), number(8)),
  fc.constant([22]),
  fc.tuple(fc.constant(23), fc.nat(16).map(byte), comm, member, number(8), number(8)),
);

const { Send, Recv, Isend, Irecv, IrecvRequest, IsendComplete, CollectiveEnd } = EventKind;
const MESSAGE = ["ref", "peer", "tag", "bytes"];
const COLUMNS = {
  [Send]: MESSAGE,
  [Recv]: MESSAGE,
  [Isend]: [...MESSAGE, "request"],
  [Irecv]: [...MESSAGE, "request"],
  [IrecvRequest]: ["request"],
  [IsendComplete]: ["request"],
  [CollectiveEnd]: [...MESSAGE, "received"],
};

async function decode(records, bigEndian) {
  const events = [[1, enter(0)], ...records.map((one, at) => [2 + at, one]), [2 + records.length, leave(0)]];
  const files = sampleArchive({ bigEndian, communicators: [[[2, 0, 1]]], locations: Array(3).fill({ events }) });
  const run = await readRun("run", { host: memoryHost(files), plugins: [formatsPlugin] });
  const rows = [];
  const consume = (batch) => {
    for (let at = 0; at < batch.length; at++)
      rows.push(["kind", "time", ...(COLUMNS[batch.kind[at]] ?? [])].map((column) => batch[column][at]));
  };
  await run.events({ begin() {}, consume, end() {} });
  return rows;
}

test("the kernel decodes numbers of every size as the field-by-field decoder does", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(record, { minLength: 40, maxLength: 80 }), async (records) => {
      const rows = await decode(records, false);
      expect(rows).toHaveLength(3 * (records.length + 3));
      expect(rows).toEqual(await decode(records, true));
    }),
    { seed: 3, numRuns: 30 },
  );
});

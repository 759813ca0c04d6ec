// Small OTF2 archives, encoded field by field in either byte order. It shares nothing with our reader or writer, and
// the tests hold it against otf2-print.

/** A number is a compressed integer, and a string ends in a zero byte. */
type Field = number | bigint | string | { readonly bytes: number; readonly value: number | bigint };

/** The types of the records that have no length. */
const BARE_EVENTS = [12, 13, 16, 17];
export const CHUNK_BYTES = 256 << 10;
const UNDEFINED = -1;

export const byte = (value: number): Field => ({ bytes: 1, value });
const fixed = (value: number | bigint, bytes = 8): Field => ({ bytes, value });

export type Record = readonly [type: number, ...fields: Field[]];
export type Event = readonly [time: number | bigint, ...records: Record[]];

export const enter = (region: number): Record => [12, region];
export const leave = (region: number): Record => [13, region];
export const send = (to: number, comm: number, tag: number, bytes: number): Record => [14, to, comm, tag, bytes];
export const receive = (from: number, comm: number, tag: number, bytes: number): Record => [18, from, comm, tag, bytes];

export const MAPPING = { region: 3, comm: 6 };
export const denseMapping = (of: number, ids: number[]): Record => [5, byte(of), ids.length, byte(0), ...ids];
export const sparseMapping = (of: number, pairs: number[][]): Record => [
  5,
  byte(of),
  pairs.length,
  byte(1),
  ...pairs.flat(),
];
export const clockOffset = (time: number, offset: number): Record => [
  6,
  fixed(time),
  BigInt.asUintN(64, BigInt(offset)),
  fixed(0),
];

export interface Sample {
  readonly bigEndian?: boolean;
  readonly version?: number;
  readonly offset?: bigint;
  readonly regions?: readonly string[];
  /** Communicators 1, 2 and so on, by their world ranks. Two lists make an inter-communicator. */
  readonly communicators?: readonly (readonly number[][])[];
  readonly withoutMpi?: boolean;
  /** Each is a rank, unless it is a GPU stream of the rank `streamOf`. */
  readonly locations: readonly { events: readonly Event[]; definitions?: readonly Record[]; streamOf?: number }[];
  /** Changes the global definitions before they are written. */
  readonly edit?: (definitions: Record[]) => Record[];
}

function encode(field: Field, bigEndian: boolean): number[] {
  if (typeof field === "string") return [...new TextEncoder().encode(field), 0];
  if (field === UNDEFINED) return [0xff];
  const isFixed = typeof field === "object";
  const bytes: number[] = [];
  for (let rest = BigInt(isFixed ? field.value : field); isFixed ? bytes.length < field.bytes : rest > 0; rest >>= 8n) {
    bytes.push(Number(rest & 0xffn));
  }
  if (bigEndian) bytes.reverse();
  return isFixed ? bytes : [bytes.length, ...bytes];
}

function globalDefinitions({
  offset = 0n,
  regions = ["main"],
  communicators = [],
  withoutMpi,
  locations,
}: Sample): Record[] {
  const strings: string[] = [];
  const text = (value: string): number => strings.push(value) - 1;
  const ranks = [...locations.keys()].filter((id) => locations[id].streamOf === undefined);
  const groups: Record[] = [];
  const group = (type: number, members: readonly number[]): number =>
    groups.push([18, groups.length, text(""), byte(0), members.length, ...members, byte(type), byte(4), 0]) - 1;
  group(4, ranks);
  const comms = [[ranks], ...communicators].map(
    ([local, remote], id): Record =>
      remote
        ? [43, id, text("inter"), group(5, local), group(5, remote), UNDEFINED, 0]
        : [22, id, text(`comm ${id}`), group(5, local), UNDEFINED, 0],
  );
  const others: Record[] = [
    [12, 0, text("host"), text("node"), UNDEFINED],
    ...locations.map(
      ({ streamOf }, id): Record => [
        13,
        id,
        text("group"),
        byte(streamOf === undefined ? 1 : 2),
        0,
        streamOf ?? UNDEFINED,
      ],
    ),
    ...locations.map(
      ({ streamOf, events }, id): Record => [
        14,
        id,
        text("thread"),
        byte(streamOf === undefined ? 1 : 2),
        events.length,
        id,
      ],
    ),
    ...regions.map((name, id): Record => {
      const [label, paradigm] = [text(name), name.startsWith("MPI_") ? 4 : 1];
      return [15, id, label, UNDEFINED, byte(0), UNDEFINED, 0, 0, label, byte(1), byte(paradigm), 0];
    }),
    ...(withoutMpi ? [] : [...groups, ...comms]),
  ];
  return [[5, 1e9, offset, 1e10, UNDEFINED], ...strings.map((value, id): Record => [10, id, value]), ...others];
}

/** The files of an archive in the folder "run", whose clock has 10⁹ ticks a second. */
export function sampleArchive(sample: Sample): { [path: string]: Uint8Array } {
  const { bigEndian = false, version = 3, locations, edit = (records) => records } = sample;
  const bytesOf = (fields: readonly Field[]): number[] => fields.flatMap((field) => encode(field, bigEndian));
  const header = [3, bigEndian ? 0x23 : 0x42];
  const withLength = ([type, ...fields]: Record): number[] => {
    const body = bytesOf(fields);
    return [type, ...(body.length < 0xff ? [body.length] : bytesOf([byte(0xff), fixed(body.length)]))].concat(body);
  };
  const event = ([time, ...records]: Event): number[] => [
    ...bytesOf([byte(5), fixed(time)]),
    ...records.flatMap((one) => (BARE_EVENTS.includes(one[0]) ? [one[0], ...bytesOf(one.slice(1))] : withLength(one))),
  ];
  const file = (items: readonly number[][], areEvents = false): Uint8Array => {
    const bytes = new Uint8Array(CHUNK_BYTES * 4);
    let [start, at, first] = [0, 18, 0];
    const closeChunk = (last: number): void =>
      bytes.set([...header, ...bytesOf(areEvents ? [fixed(first + 1), fixed(last)] : [fixed(1), fixed(0)])], start);
    for (const [index, item] of items.entries()) {
      if (at + item.length + 2 > start + CHUNK_BYTES) {
        closeChunk(index);
        [start, at, first] = [start + CHUNK_BYTES, start + CHUNK_BYTES + 18, index];
      }
      bytes.set(item, at);
      at += item.length;
    }
    closeChunk(items.length);
    bytes.set([2, 1], at);
    return bytes.slice(0, at + 2);
  };

  const definitions = edit(globalDefinitions(sample));
  const anchor = bytesOf([
    ...["OTF2", ...[3, 2, version, 0, 0].map(byte), fixed(CHUNK_BYTES), fixed(CHUNK_BYTES), byte(1), byte(1)],
    ...[
      fixed(locations.length),
      fixed(definitions.length),
      "",
      "",
      "",
      fixed(0, 4),
      fixed(1),
      fixed(0, 4),
      fixed(0, 4),
    ],
  ]);
  return Object.fromEntries([
    ["run/traces.otf2", Uint8Array.of(...header, ...anchor, 2, 1)],
    ["run/traces.def", file(definitions.map(withLength))],
    ...locations.flatMap(({ events, definitions: own = [] }, id) => [
      [`run/traces/${id}.evt`, file(events.map(event), true)],
      [`run/traces/${id}.def`, file(own.map(withLength))],
    ]),
  ]);
}

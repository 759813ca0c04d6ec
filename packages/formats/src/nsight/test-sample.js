// Small exports, with the tables and columns that NVIDIA's schema gives.
import initialise from "@sqlite.org/sqlite-wasm";

const SCHEMA = {
  StringIds: "id value",
  TARGET_INFO_SESSION_START_TIME: "utcEpochNs",
  ANALYSIS_DETAILS: "duration",
  MPI_RANKS: "globalTid rank",
  MPI_COMMUNICATORS: "rank timestamp commHandle parentHandle localRank size groupRoot groupRootUid members",
  MPI_P2P_EVENTS: "start end globalTid textId commHandle tag remoteRank size requestHandle",
  MPI_COLLECTIVES_EVENTS: "start end globalTid textId commHandle rootRank size recvSize requestHandle",
  MPI_START_WAIT_EVENTS: "start end globalTid textId requestHandle",
  MPI_OTHER_EVENTS: "start end globalTid textId",
  NVTX_EVENTS: "start end eventType text globalTid textId",
  CUPTI_ACTIVITY_KIND_RUNTIME: "start end globalTid correlationId nameId",
  CUPTI_ACTIVITY_KIND_KERNEL: "start end deviceId streamId correlationId globalPid demangledName shortName",
  CUPTI_ACTIVITY_KIND_MEMCPY: "start end deviceId streamId correlationId globalPid bytes copyKind",
};

/** The rows of one process. Each is [table, name, start, end, other columns]. */
export const p2p = (name, start, end, remoteRank, more) => [
  "MPI_P2P_EVENTS",
  name,
  start,
  end,
  { commHandle: WORLD, tag: 1, size: 8, remoteRank, ...more },
];
export const wait = (name, start, end, requestHandle) => ["MPI_START_WAIT_EVENTS", name, start, end, { requestHandle }];
export const collective = (name, start, end, more) => [
  "MPI_COLLECTIVES_EVENTS",
  name,
  start,
  end,
  { commHandle: WORLD, size: 8, ...more },
];
export const range = (text, start, end, eventType = 59) => ["NVTX_EVENTS", null, start, end, { text, eventType }];
export const call = (name, start, end, correlationId) => [
  "CUPTI_ACTIVITY_KIND_RUNTIME",
  name,
  start,
  end,
  { correlationId },
];
export const kernel = (name, start, end, correlationId, streamId = 7) => [
  "CUPTI_ACTIVITY_KIND_KERNEL",
  name,
  start,
  end,
  { deviceId: 0, streamId, correlationId },
];
export const WORLD = 0x7f12_3456_7000;

const library = initialise();

/** Each process has `rows`, and may have a `rank` and `communicators`. Its file begins `offset` ns after a fixed moment. */
export async function sampleExport(processes, offset = 0) {
  const { oo1, capi } = await library;
  const database = new oo1.DB();
  const strings = new Map();
  const insert = (table, values) => {
    const columns = SCHEMA[table].split(" ");
    database.exec(`CREATE TABLE IF NOT EXISTS ${table} (${columns.map((name) => `"${name}"`)})`);
    database.exec(`INSERT INTO ${table} VALUES (${columns.map(() => "?")})`, {
      bind: columns.map((name) => values[name] ?? null),
    });
  };
  const idOf = (value) => {
    if (!strings.has(value)) insert("StringIds", { id: strings.set(value, strings.size + 1).size, value });
    return strings.get(value);
  };
  idOf("");
  insert("TARGET_INFO_SESSION_START_TIME", { utcEpochNs: 1_700_000_000_999_999_999n + BigInt(offset) });
  insert("ANALYSIS_DETAILS", { duration: 1e9 });
  for (const [at, { rank, rows, communicators = [] }] of processes.entries()) {
    // The machine's number lies above the 53 bits of a double.
    const globalPid = (3n << 56n) + (BigInt(900 - at) << 24n);
    const globalTid = globalPid + BigInt(900 - at);
    if (rank !== undefined) insert("MPI_RANKS", { globalTid, rank });
    for (const communicator of communicators) insert("MPI_COMMUNICATORS", { rank, timestamp: 0, ...communicator });
    for (const [table, name, start, end, more] of rows) {
      const id = name && idOf(name);
      insert(table, {
        start,
        end,
        globalPid,
        globalTid,
        textId: id,
        nameId: id,
        demangledName: id,
        shortName: id,
        ...more,
      });
    }
  }
  const bytes = capi.sqlite3_js_db_export(database);
  database.close();
  return bytes;
}

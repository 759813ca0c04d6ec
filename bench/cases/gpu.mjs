// `summary` of a PyTorch trace and of an Nsight Systems export, beside a plain parse or query of the same file.
// RANKSCOPE_BENCH_MB sets their size.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { trainingRun } from "../gpu-runs.mjs";
import { folder, printTable, rankscope, runOnce } from "../measure.mjs";

const MEGABYTES = Number(process.env.RANKSCOPE_BENCH_MB ?? 1000);

/** What PyTorch writes with every event, so that the file has about as many events for its size as a real one. */
const USUAL_ARGS = {
  cpu_op: { "Record function id": 0, "Sequence number": 1234, "Fwd thread id": 0, "Ev Idx": 1234 },
  cuda_runtime: { cbid: 211 },
  kernel: {
    queued: 0,
    device: 0,
    context: 1,
    stream: 7,
    "registers per thread": 32,
    "shared memory": 0,
    "blocks per SM": 4.5,
    "warps per SM": 18.5,
    grid: [512, 1, 1],
    block: [128, 1, 1],
    "est. achieved occupancy %": 29,
  },
};

/** One rank, with one event on each line. */
function writePytorch(file) {
  const { seconds, traces } = trainingRun({ ranks: 1, steps: 1, layers: 500 });
  const [{ traceEvents }] = traces;
  const out = fs.openSync(file, "w");
  let bytes = fs.writeSync(out, '{"distributedInfo":{"rank":0,"world_size":1},"traceEvents":[\n');
  for (let step = 0; bytes < MEGABYTES * 1e6; step++) {
    const lines = traceEvents.flatMap(({ name, ts, args, ...rest }) => {
      const id = args.correlation && args.correlation + step * traceEvents.length;
      const event = {
        ...rest,
        name: name.replace("Step#0", `Step#${step}`),
        ts: ts + step * Math.ceil(seconds * 1e6),
        args: { "External id": id ?? step, ...USUAL_ARGS[rest.cat], ...args, correlation: id },
      };
      const ph = rest.cat === "kernel" ? "f" : "s";
      const flow = { ph, id, pid: rest.pid, tid: rest.tid, ts: event.ts, cat: "ac2g", name: "ac2g" };
      return (id ? [event, flow] : [event]).map((one) => JSON.stringify(one));
    });
    bytes += fs.writeSync(out, `${step > 0 ? ",\n" : ""}${lines.join(",\n")}`);
  }
  fs.writeSync(out, "\n]}\n");
  fs.closeSync(out);
}

/** Each host launches a kernel every 20 µs and synchronises after 100. The columns are those of a real export. */
const WRITE_NSIGHT = `
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.executescript("""
PRAGMA journal_mode = OFF;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'cudaDeviceSynchronize_v3020'), (3, 'gemm'), (4, 'relu');
CREATE TABLE NVTX_EVENTS (start, "end", eventType, text, globalTid, textId);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, "end", eventClass, globalTid, correlationId, nameId, returnValue, callchainId);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, "end", deviceId, contextId, greenContextId, streamId, correlationId,
  globalPid, demangledName, shortName, mangledName, launchType, cacheConfig, registersPerThread, gridX, gridY, gridZ,
  blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory, localMemoryPerThread, localMemoryTotal, gridId,
  sharedMemoryExecuted, graphNodeId, sharedMemoryLimitConfig);
""")
ranks = int(sys.argv[3])
turn = 0
while turn % ranks or os.path.getsize(sys.argv[1]) < int(sys.argv[2]) * 1e6:
    first, rank = 100000 * (turn // ranks), turn % ranks
    pid = (1 << 48) + ((900 + rank) << 24)
    tid = pid + 900 + rank
    ids = f"WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {first + 99999})"
    db.executescript(f"""
    {ids} INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT i * 20000, i * 20000 + 6000, 0, {tid}, i + 1, 1 + (i % 100 = 99), 0, NULL FROM n;
    {ids} INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT i * 20000 + 9000, i * 20000 + 24000, 0, 1, NULL, 7, i + 1, {pid},
      3 + i % 2, 3 + i % 2, 3 + i % 2, 1, 1, 32, 512, 1, 1, 128, 1, 1, 0, 0, 0, 127401984, i + 1, 32768, NULL, 0 FROM n WHERE i % 100 < 99;
    {ids} INSERT INTO NVTX_EVENTS SELECT i * 20000, i * 20000 + 1999000, 59, 'step', {tid}, NULL FROM n WHERE i % 100 = 0;
    """)
    turn += 1
`;

const PARSE = `
const lines = require("node:readline").createInterface({ input: require("node:fs").createReadStream(process.argv[1]) });
lines.on("line", (line) => line.startsWith('{"ph"') && JSON.parse(line.replace(/,$/, "")));
`;
const QUERY = `
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
for table, name in ("KERNEL", "shortName"), ("RUNTIME", "nameId"):
    db.execute(f'SELECT {name}, sum("end" - start) FROM CUPTI_ACTIVITY_KIND_{table} GROUP BY 1').fetchall()
`;

export default function gpu() {
  const cases = [
    ["PyTorch", "json", writePytorch, [process.execPath, "-e", PARSE]],
    ...[8, 1].map((ranks) => [
      `Nsight Systems, ${ranks} ${ranks > 1 ? "ranks" : "rank"}`,
      `${ranks}.sqlite`,
      (file) => execFileSync("python3", ["-c", WRITE_NSIGHT, file, String(MEGABYTES), String(ranks)]),
      ["python3", "-c", QUERY],
    ]),
  ];
  const rows = cases.map(([name, ending, write, baseline]) => {
    const file = path.join(folder, `gpu-${MEGABYTES}.${ending}`);
    if (!fs.existsSync(file)) write(file);
    const [plain, { seconds, mebibytes }] = [[...baseline, file], rankscope("summary", file, "--memory", "1GiB")].map(
      runOnce,
    );
    return [
      name,
      `${(fs.statSync(file).size / 1e6).toFixed(0)} MB`,
      `${plain.seconds.toFixed(1)} s`,
      `${seconds.toFixed(1)} s`,
      `${mebibytes.toFixed(0)} MiB`,
    ];
  });
  printTable(["Input", "Size", "Plain parse or query", "`summary --memory 1GiB`", "Memory"], rows);
}

// Every parser, with small inputs for it and the analyses that show what it read.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { analyze, readBytes } from "@rankscope/core";
import { diskFiles } from "@rankscope/core/node";
import { memoryHost, randomPrograms, runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { openRun } from "@rankscope/formats/node";
import { zipSync } from "fflate";
import { BUILT_IN as plugins } from "../../apps/cli/src/built-in.js";
import { archive, members } from "../../packages/formats/src/cube/test-sample.js";
import * as nsight from "../../packages/formats/src/nsight/test-sample.js";
import { packed } from "../../packages/formats/src/tau/test-sample.js";
import { root, shared } from "../support.js";

const analyses = new Map(plugins.flatMap((plugin) => plugin.analyses ?? []).map((one) => [one.name, one]));
const OF_ANY_RUN = ["summary", "profile", "balance", "messages", "phases", "counters", "overhead"];
const OF_TRACES = ["summary", "profile", "waits", "causes", "ideal", "messages", "phases", "devices", "graph"];

async function filesIn(folder, files = diskFiles, prefix = "") {
  const found = {};
  for (const { name, isFolder } of await files.list(folder)) {
    const inner = `${folder}/${name}`;
    if (isFolder) Object.assign(found, await filesIn(inner, files, `${prefix}${name}/`));
    else found[prefix + name] = await readBytes(files, inner);
  }
  return found;
}

const ours = (name) => filesIn(path.join(root, "test/fuzz/samples", name));
const eachOfOurs = async (name) => Object.values(await ours(name)).map((input) => ({ input }));
/** Real files have records that small samples lack, but are slower. */
const real = (...names) => (fs.existsSync(shared()) ? names.map((name) => filesIn(shared(`corpus/${name}`))) : []);

async function writtenOtf2(seed) {
  const run = runFromPrograms(randomPrograms(seed), { plugins, latency: 1e-4 });
  await run.export("otf2", "run");
  return filesIn("run", run.host.files);
}

const nsightExport = () =>
  nsight.sampleExport(
    [0, 1].map((rank) => ({
      rank,
      rows: [
        nsight.range("step", 0, 900),
        nsight.call("cudaLaunchKernel_v7000", 10, 20, 1),
        nsight.kernel("ncclDevKernel_AllReduce", 30 + 200 * rank, 400, 1),
        nsight.p2p(rank ? "MPI_Isend" : "MPI_Irecv", 500, 510, 1 - rank, { requestHandle: 4 }),
        nsight.wait("MPI_Wait", 520, 600, 4),
        nsight.collective("MPI_Allreduce", 700, 800),
      ],
    })),
  );

const analyseRun = (run, turn) => {
  const names = run.trace ? OF_TRACES : OF_ANY_RUN;
  // The summary reaches furthest, so it has every second turn.
  return analyze(analyses.get(names[turn % 2 === 0 ? 0 : (turn >> 1) % names.length]), { runs: [run] });
};
const asRun = async (files, turn) => analyseRun(await readRun(".", { host: memoryHost(files), plugins }), turn);

/** Changes what is packed, since a checksum would stop a change to the packed file before any parser. */
const asPacked = (pack) => async (files, turn) => asRun({ input: await pack(files) }, turn);

async function asArchive({ input }, turn) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "rankscope-fuzz-"));
  try {
    fs.writeFileSync(path.join(scratch, "input"), input);
    return await analyseRun(await openRun(path.join(scratch, "input"), { plugins, scratch, jobs: 1 }), turn);
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

const asTable = (name, options) => (files) =>
  analyze(analyses.get(name), { runs: [], tables: ["input"], host: memoryHost(files), options });

const RING = `
  rank 0  ..SS..RR  to 1 bytes 4096, from 3
  rank 1  RRRRSS..  from 0, to 2
  rank 2  .RRRRRSS  from 1, to 3
  rank 3  SS....RR  to 0, from 2
`;
const asOption =
  (name, options) =>
  async ({ input }) => {
    const run = runFromDiagram(RING, { plugins });
    await run.host.outputs.file("input", (sink) => sink(input));
    return analyze(analyses.get(name), { runs: [run], options });
  };

const without = async (files, name) => ({ ...(await files), [name]: new Uint8Array(0) });

/** `samples` and `rare` give promises of files by name, and `read` turns such files into a result. */
export const TARGETS = {
  otf2: {
    samples: () => [3, 8].map(writtenOtf2),
    rare: () => real("otf2/ping-pong-papi", "otf2/ompt-nested", "otf2/opencl"),
    read: asRun,
  },
  recording: { samples: () => [ours("raw"), without(ours("raw"), "trace.json")], read: asRun },
  paraver: { samples: () => [ours("paraver")], rare: () => real("paraver/qsort-2004"), read: asRun },
  chrome: { samples: () => [ours("chrome")], rare: () => real("chrome/tau-opencl"), read: asRun },
  nsight: { samples: () => [nsightExport().then((input) => ({ input }))], read: asRun },
  "tau text": {
    samples: () => [ours("tau")],
    rare: () => real("tau/cpi-callpath", "tau/matmult-sampled"),
    read: asRun,
  },
  "tau xml": { samples: () => [ours("tau-xml")], read: asRun },
  "tau ppk": { samples: () => [{ input: packed() }], read: asPacked(({ input }) => gzipSync(input)) },
  "cube members": {
    samples: () => [members(), members({ isLittle: false, isDense: true }), members({ isCompressed: true })],
    read: asPacked(archive),
  },
  "cube archive": { samples: () => [archive(members()).then((input) => ({ input }))], read: asRun },
  mpip: { samples: () => [ours("mpip")], rare: () => real("mpip/heat-3", "mpip/allreduce-4"), read: asRun },
  mpitrace: { samples: () => [ours("mpitrace")], read: asRun },
  "perf stat": { samples: () => eachOfOurs("perf-stat"), read: asRun },
  likwid: { samples: () => eachOfOurs("likwid"), read: asRun },
  "tar and zip": {
    async samples() {
      const files = await ours("tau");
      const tar = await archive(files);
      return [tar, gzipSync(tar), zipSync(files)].map((input) => ({ input }));
    },
    read: asArchive,
  },
  "scaling table": { samples: () => eachOfOurs("scaling-table"), read: asTable("scale", { at: "128" }) },
  "overhead table": { samples: () => eachOfOurs("overhead-table"), read: asTable("overhead") },
  "ping-pong": {
    samples: () => eachOfOurs("ping-pong"),
    read: asOption("predict", { recordedOn: "input", latency: "4us" }),
  },
  placement: { samples: () => eachOfOurs("placement"), read: asOption("placement", { placement: "input" }) },
};

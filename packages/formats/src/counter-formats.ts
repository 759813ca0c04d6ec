import type { Plugin, Reader } from "@rankscope/core";
import { isInHeadOrTail } from "./bytes/text.js";

// Both tools print when the program has ended, so their report may follow any amount of its output.
const PERF_SIGNS = [
  /Performance\scounter\sstats\sfor|#\s+time\s.{0,40}counts\s+unit\s+events/im,
  /"counter-value" ?:/,
  // A line of `perf stat -x`: value, unit, event, and later the time and the share of it that was counted.
  /(?:\d|<not \w+>)"? ?([,;\t|]) ?"?(?:msec|ns|MiB|Joules)?"? ?\1 ?"?[a-z].{0,200}\1 ?"?(?:0|\d[\d. ]{4,20})"? ?\1 ?"?(?:100|\d\d?[.,]\d\d?|\d\.\d+e\+0[012])\b/i,
];

const LIKWID_SIGN =
  /\bEvent"?[ \u00a0]*([|,;\t])[ \u00a0]*"?Counter"?[ \u00a0]*\1[ \u00a0]*"?(?:HWThread|Core|[\w.-]{1,99}[:_]\d)/i;

const perfStat: Reader = {
  name: "perf-stat",
  description: "the output of perf stat, plain or with -x or -j",
  kind: "counters",
  async recognise(file) {
    for (const sign of PERF_SIGNS) if (await isInHeadOrTail(sign, file)) return true;
    return false;
  },
  read: async (path, { files }) => (await import("./perf/read.js")).readPerfStat(path, files),
};

const likwid: Reader = {
  name: "likwid",
  description: "the output of likwid-perfctr or likwid-mpirun, as tables or CSV",
  kind: "counters",
  recognise: (file) => isInHeadOrTail(LIKWID_SIGN, file),
  read: async (path, { files }) => (await import("./likwid/read.js")).readLikwid(path, files),
};

export const counterFormats: Plugin = { name: "counter-formats", readers: [perfStat, likwid] };

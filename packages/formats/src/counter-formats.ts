import type { Candidate, Plugin, Reader } from "@rankscope/core";

/** Both tools print when the program has ended, so their report may follow any amount of its output. */
async function endsOf({ size, head, tail }: Candidate): Promise<string> {
  const ends = size > head.length ? [head, await tail()] : [head];
  // Without its zero bytes, UTF-16 reads as UTF-8 does.
  return ends.map((bytes) => new TextDecoder().decode(bytes).replaceAll("\0", "")).join("\n");
}

const PERF_SIGNS = [
  /Performance counter stats for|^#\s+time\s.{0,40}counts\s+unit\s+events/im,
  /"counter-value" ?:/,
  // A line of `perf stat -x`: value, unit, event, and later the time and the share of it that was counted.
  /(?:\d|<not \w+>)"? ?([,;\t|]) ?"?(?:msec|ns|MiB|Joules)?"? ?\1 ?"?[a-z].{0,200}\1 ?"?(?:0|\d[\d. ]{4,20})"? ?\1 ?"?(?:100|\d\d?[.,]\d\d?|\d\.\d+e\+0[012])\b/i,
];

const LIKWID_SIGN = /\bEvent"? *([|,;\t]) *"?Counter"? *\1 *"?(?:HWThread|Core|[\w.-]{1,99}[:_]\d)/i;

const perfStat: Reader = {
  name: "perf-stat",
  description: "the output of perf stat, plain or with -x or -j",
  kind: "counters",
  async recognise(file) {
    const text = await endsOf(file);
    return PERF_SIGNS.some((sign) => sign.test(text));
  },
  read: async (path, { files }) => (await import("./perf/read.js")).readPerfStat(path, files),
};

const likwid: Reader = {
  name: "likwid",
  description: "the output of likwid-perfctr or likwid-mpirun, as tables or CSV",
  kind: "counters",
  recognise: async (file) => LIKWID_SIGN.test(await endsOf(file)),
  read: async (path, { files }) => (await import("./likwid/read.js")).readLikwid(path, files),
};

export const counterFormats: Plugin = { name: "counter-formats", readers: [perfStat, likwid] };

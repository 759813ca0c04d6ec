import { type Analysis, formatBytes, formatSeconds, InputError, table } from "@rankscope/core";

/** The most ranks that a chart can tell apart. */
const CHARTED_RANKS = 16;

export const usageAnalysis: Analysis = {
  name: "usage",
  description: "each recorded rank's CPU time and memory over time",
  summary: false,
  async run([run]) {
    const { usage = [], cpuSeconds = [], peakMemoryBytes = [] } = run.definitions.rankProperties ?? {};
    const readings = usage.map((text) => text?.split(",").map((reading) => reading.split(" ").map(Number)) ?? []);
    const ranks = readings.flatMap((own, rank) =>
      own.length === 0
        ? []
        : {
            rank,
            seconds: own[own.length - 1][0],
            cpuSeconds: Number(cpuSeconds[rank]),
            peakMemoryBytes: Number(peakMemoryBytes[rank]),
          },
    );
    if (ranks.length === 0)
      throw new InputError(`${run.path} has no CPU times or memory. "rankscope record" notes them.`);
    const series = readings.flatMap((own, rank) =>
      own.map(([seconds, cpu, memoryBytes], at) => {
        const [before, cpuBefore] = own[at - 1] ?? [0, 0];
        return { rank, seconds, cores: seconds > before ? (cpu - cpuBefore) / (seconds - before) : null, memoryBytes };
      }),
    );
    const largest = ranks.reduce((a, b) => (b.peakMemoryBytes > a.peakMemoryBytes ? b : a));
    const cpu = ranks.reduce((sum, row) => sum + row.cpuSeconds, 0);
    const chart = (y: string, title: string) =>
      ({ kind: "line", name: y, title, table: "series", x: "seconds", y, series: "rank" }) as const;
    return {
      verdict: `The ranks used ${formatSeconds(cpu)} of CPU time. Rank ${largest.rank} needed the most memory, ${formatBytes(largest.peakMemoryBytes)}.`,
      tables: [
        table(
          "ranks",
          "By rank",
          {
            rank: "rank",
            seconds: { unit: "seconds", label: "Until MPI_Finalize" },
            cpuSeconds: { unit: "seconds", label: "CPU time" },
            peakMemoryBytes: { unit: "bytes", label: "Peak memory" },
          },
          ranks,
        ),
        table(
          "series",
          "Over time",
          { rank: "rank", seconds: "seconds", cores: "ratio", memoryBytes: { unit: "bytes", label: "Memory" } },
          series,
          {
            detail: true,
            note: "Cores are the CPU time of all threads over the time since the reading before.",
          },
        ),
      ],
      charts: ranks.length <= CHARTED_RANKS ? [chart("memoryBytes", "Memory"), chart("cores", "Cores in use")] : [],
    };
  },
};

import type { RankFiles } from "./ranks.js";

/** A rank's use of its node at one time. Times are nanoseconds since its process began. */
export interface Usage {
  readonly time: number;
  /** Of all threads. */
  readonly cpu: number;
  readonly mainCpu: number;
  /** How long the main thread was ready to run but had no core; 0 where the kernel does not tell. */
  readonly queued: number;
  readonly memory: number;
  readonly peakMemory: number;
}

const readingsOf = (lines: readonly number[][]): Usage[] =>
  lines
    .filter((line) => line.length === 6 && line.every((value) => value >= 0))
    .map(([time, cpu, mainCpu, queued, memory, peakMemory]) => ({ time, cpu, mainCpu, queued, memory, peakMemory }));

/** What the recorder took on the main thread, and on the thread that writes its files. */
const costOf = (status: RankFiles["status"]): number =>
  (status.numbers("cost")[0] ?? []).reduce((sum, part) => sum + (part || 0), 0);

function propertiesOf({ definitions, status }: RankFiles, share: number): Record<string, number | string> {
  const series = readingsOf(definitions.numbers("usage"));
  const [last] = readingsOf(status.numbers("usage"));
  const [first] = series;
  if (!first || !last) return {};
  const [end = last] = readingsOf(definitions.numbers("final-usage"));
  const points = [...series.filter(({ time }) => time < end.time), end];
  // Analyses set these against the times of the trace, which may hold only a share of the run.
  const traced = (time: number): number => (share * time) / 1e9;
  return {
    cpuSeconds: last.cpu / 1e9,
    peakMemoryBytes: last.peakMemory,
    recorderSeconds: traced(costOf(status)),
    // Of the main thread, from leaving MPI_Init to entering MPI_Finalize.
    mainWallSeconds: traced(end.time - first.time),
    mainCpuSeconds: traced(end.mainCpu - first.mainCpu),
    ...(end.queued > 0 && { mainQueuedSeconds: traced(end.queued - first.queued) }),
    // Triples of seconds, CPU seconds and bytes of memory.
    usage: points
      .map(({ time, cpu, memory }) => `${(time / 1e9).toFixed(3)} ${(cpu / 1e9).toFixed(3)} ${memory}`)
      .join(),
  };
}

/** CPU time and memory as properties of the ranks, which an OTF2 archive keeps. Format 1 has none. */
export function usageProperties(ranks: readonly RankFiles[], share: number): Record<string, (string | undefined)[]> {
  const each = ranks.map((rank) => propertiesOf(rank, share));
  const names = [...new Set(each.flatMap(Object.keys))];
  return Object.fromEntries(names.map((name) => [name, each.map((own) => own[name]?.toString())]));
}

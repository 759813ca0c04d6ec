import { type Definitions, formatBytes, formatRanks, type Location, type Warning } from "@rankscope/core";
import { nameOf } from "@rankscope/core/internal";
import { describeJobs } from "../jobs.js";
import type { RankFiles, Recording } from "./ranks.js";
import { usageProperties } from "./usage.js";

/** An interpreter's script tells its ranks apart better than the interpreter does. */
function executableOf({ definitions }: RankFiles): string | undefined {
  const [program, ...words] = definitions.all("argument");
  const isPython = program !== undefined && /^python[\d.]*$/.test(nameOf(program));
  return (isPython && words.find((word) => word.endsWith(".py"))) || program;
}

function affinityOf({ status }: RankFiles): string | undefined {
  const ranges = status.numbers("cpus").map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return ranges.join(",") || undefined;
}

/** Where and what the ranks ran. */
export function describeRanks(
  { ranks }: Recording,
  share = 1,
): Pick<Definitions, "ranks" | "system" | "rankProperties"> {
  const nodes = new Map<string, number>();
  const nodeOfRank = Int32Array.from(ranks, ({ definitions }) => {
    const host = definitions.text("host");
    if (host !== undefined && !nodes.has(host)) nodes.set(host, nodes.size);
    return nodes.get(host ?? "") ?? -1;
  });
  return {
    ranks: ranks.length,
    system: { nodes: [...nodes.keys()], nodeOfRank },
    rankProperties: {
      executable: ranks.map(executableOf),
      affinity: ranks.map(affinityOf),
      threads: ranks.map(({ status }) => status.text("threads")),
      ...usageProperties(ranks, share),
    },
  };
}

export function threadLocation(rank: number, place: number): Location {
  return { name: place === 0 ? "Master thread" : `Thread ${place}`, kind: "thread", rank };
}

export function describeRun({ manifest, ranks, job, jobs }: Recording): Record<string, string> {
  const { definitions } = ranks.find(({ isPresent }) => isPresent) as RankFiles;
  const date = new Date((definitions.number("date") ?? Number.NaN) / 1e6);
  const size = ranks.reduce((sum, { status }) => sum + (status.number("size") ?? 0), 0);
  const isInstrumented = ranks.some((rank) =>
    rank.definitions.all("site").some((site) => site.startsWith("function ")),
  );
  const extras = [isInstrumented && "instrumented functions", manifest.sample && "samples"].filter(Boolean);
  const entries = {
    command: definitions.all("argument").join(" "),
    "mpi library": definitions.text("library")?.replace(/\s+/g, " "),
    "job id": definitions.text("job"),
    "recorded at": date.toJSON(),
    "recording level": manifest.level + (extras.length > 0 ? ` with ${extras.join(" and ")}` : ""),
    "estimated trace size": manifest.level === "profile" ? formatBytes(size) : undefined,
    ...(jobs.length > 1 && describeJobs(jobs, job)),
  };
  return Object.fromEntries(Object.entries(entries).filter((entry): entry is [string, string] => Boolean(entry[1])));
}

export const ranksWhere = ({ ranks }: Recording, test: (rank: RankFiles) => unknown): number[] =>
  ranks.flatMap((files, rank) => (test(files) ? [rank] : []));

export const isFinalized = ({ status }: RankFiles): boolean => status.text("finalized") !== undefined;

/** What is missing from the totals and the trace alike. */
export function rankWarnings(recording: Recording): Warning[] {
  const missing = ranksWhere(recording, ({ isPresent }) => !isPresent);
  const unfinished = ranksWhere(recording, (rank) => rank.isPresent && !isFinalized(rank));
  const warnings: Warning[] = [];
  if (missing.length > 0) {
    const message =
      `Nothing was recorded of ${formatRanks(missing)}, so totals and waiting are lower bounds. ` +
      "Every rank must load the recorder, and every node must be able to write to the recording's folder.";
    warnings.push({ code: "recording-lacks-ranks", message, repair: true, blind: true });
  }
  if (unfinished.length > 0) {
    const message =
      `The job was killed, crashed or is still running: ${formatRanks(unfinished)} did not finish MPI_Finalize. ` +
      "All figures cover the run up to the recorder's last flush.";
    warnings.push({ code: "recording-unfinished", message, repair: true });
  }
  return warnings;
}

import { type Analysis, type Files, InputError, type Run, table } from "@rankscope/core";
import { folderOf, joinPath } from "@rankscope/core/internal";
import type { Job } from "./raw/ranks.js";

/** As metadata, which an OTF2 archive keeps. */
export function describeJobs(jobs: readonly Job[], shown: number): Record<string, string> {
  const entries = jobs.map(({ job, ranks, seconds, command }) => [
    `job ${job}`,
    `${ranks} ranks, ${seconds} s: ${command}`,
  ]);
  return { "job shown": `${shown}`, ...Object.fromEntries(entries) };
}

function jobsOf({ metadata }: Run): Job[] {
  return Object.entries(metadata).flatMap(([name, value]) => {
    const [, job, ranks, seconds, command] = /^job (\d+)=(\d+) ranks, (\S+) s: (.*)/.exec(`${name}=${value}`) ?? [];
    return job ? [{ job: Number(job), command, ranks: Number(ranks), seconds: Number(seconds) }] : [];
  });
}

export const jobsAnalysis: Analysis = {
  name: "jobs",
  description: "the MPI jobs of a recorded script",
  summary: { when: (run) => jobsOf(run).length > 1 },
  async run([run]) {
    const rows = jobsOf(run).map((job) => ({ ...job }));
    const columns = { job: "count", command: "text", ranks: "count", seconds: "seconds" } as const;
    const note = `This is job ${run.metadata["job shown"]}. --job N opens another; without it, the longest opens.`;
    if (rows.length === 0) return { verdict: "The run is one job.", tables: [] };
    return { tables: [table("jobs", "Jobs of this recording", columns, rows, { note })] };
  },
};

/** The path that opens one job of the recording at `path`. */
export async function jobPath(path: string, job: number, files: Files): Promise<string> {
  const folder = (await files.stat(path))?.isFolder ? path : folderOf(path);
  for (const jobs of [joinPath(folder, "raw/jobs"), joinPath(folder, "jobs")]) {
    if (await files.stat(joinPath(jobs, `${job}`))) return joinPath(jobs, `${job}`);
  }
  throw new InputError(
    `${path} has no job ${job}. "rankscope jobs" lists those of a recording that has its raw folder.`,
  );
}

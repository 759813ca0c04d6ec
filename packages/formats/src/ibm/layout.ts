import { folderOf, joinPath, nameOf } from "@rankscope/core/internal";

/** `mpi_profile.JOB.RANK` or `mpi_profile.RANK`. */
const RANK_FILE = /^(mpi_profile.*\.)(\d+)(?:\.gz)?$/i;

/** The file of rank 0, which stands for the job. */
export function firstFileOfJob(file: string): string {
  const job = RANK_FILE.exec(nameOf(file))?.[1];
  return job ? joinPath(folderOf(file), `${job}0`) : file;
}

export function rankOfFile(file: string): number | undefined {
  const rank = RANK_FILE.exec(nameOf(file))?.[2];
  return rank === undefined ? undefined : Number(rank);
}

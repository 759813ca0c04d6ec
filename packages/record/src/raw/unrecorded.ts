import { type Files, readBytes } from "@rankscope/core";
import { joinPath } from "@rankscope/core/internal";

export const otherMpi = (program: string, library: string): string =>
  `${program} uses ${library}, and the recorder was built for another MPI. Give the program's own compiler with --mpicc.`;

/** By the file that a process leaves in unrecorded/, the most telling first. */
const CAUSES: Readonly<Record<string, (program: string, detail: string) => string>> = {
  "other-mpi": otherMpi,
  "not-loaded": (program, error) => `The recorder could not be loaded into ${program}: ${error}.`,
  "own-handle": (program, library) =>
    `${program} looks its MPI functions up in ${library} itself, as with dlsym on that library's handle, so they ` +
    "bypass every preloaded library. Let it look them up in the whole process (RTLD_DEFAULT, or CDLL(None) in Python).",
  "no-init": (program) =>
    `${program} ended without calling MPI_Init. A program that uses MPI sessions only cannot be recorded.`,
};

/** Why the processes that had the recorder and an MPI library recorded nothing, if one of them said. */
export async function whyUnrecorded(raw: string, files: Files): Promise<string | undefined> {
  for (const [cause, explain] of Object.entries(CAUSES)) {
    const path = joinPath(raw, `unrecorded/${cause}`);
    if (!(await files.stat(path))) continue;
    const [program, detail = ""] = new TextDecoder().decode(await readBytes(files, path)).split("\n");
    return explain(program, detail);
  }
  return undefined;
}

import { MAX_LINE_LENGTH } from "./lines.js";

export interface Line {
  readonly text: string;
  /** In the file, from 1. */
  readonly number: number;
  /** The rank that printed it, or -1 if no launcher says so. */
  readonly rank: number;
}

/** Of Slurm's --label, Open MPI's --tag-output and Hydra's -l. */
const LABEL = /^(?: *(\d+): |\[(?:[\w@.-]+,)?(\d+)\](?:<std\w+>:| |$))/;
/** Hydra labels each piece that a rank writes, so a line may be put together from several ranks' pieces. */
const HYDRA_LABEL = /\[(\d+)\] /;

/** The lines without their labels, and each rank's together. */
export function linesByRank(text: string): Line[] {
  const begun = new Map<number, string>();
  const lines = text.split("\n").map((whole, index): Line => {
    const number = index + 1;
    if (whole.length > MAX_LINE_LENGTH) return { text: "", number, rank: -1 };
    const [label = "", slurm, other] = LABEL.exec(whole) ?? [];
    let rank = Number(slurm ?? other ?? -1);
    const rest = whole.slice(label.length);
    const pieces = HYDRA_LABEL.test(label) ? rest.split(HYDRA_LABEL) : [rest];
    for (let at = 0; at + 1 < pieces.length; at += 2) {
      begun.set(rank, ((begun.get(rank) ?? "") + pieces[at]).slice(0, MAX_LINE_LENGTH));
      rank = Number(pieces[at + 1]);
    }
    const line = (begun.get(rank) ?? "") + pieces[pieces.length - 1];
    begun.delete(rank);
    return { text: line.trim(), number, rank };
  });
  return lines.sort((a, b) => a.rank - b.rank);
}

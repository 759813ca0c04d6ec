import { type Files, InputError } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { eachLine } from "../bytes/text.js";
import { reportedNumber } from "../profiles/numbers.js";

export interface Row {
  readonly call: string;
  readonly calls: number;
  readonly meanBytes: number;
  readonly seconds: number;
}

export interface CallerRow extends Omit<Row, "meanBytes"> {
  /** A function's name, or else an address. */
  readonly caller: string;
  readonly isAddress: boolean;
}

/** A line of the table of all ranks, which rank 0 writes. */
export interface RankSummary {
  readonly mpiSeconds: number;
  readonly seconds: number;
  readonly host?: string;
}

export interface RankFile {
  rank?: number;
  ranks?: number;
  seconds?: number;
  /** What the report says that its routines add up to. */
  mpiSeconds?: number;
  readonly routines: Row[];
  /** For each routine, a row for each range of message sizes. */
  readonly sizes: Row[];
  readonly callers: CallerRow[];
  readonly summary: Map<number, RankSummary>;
}

const ROUTINE = /^P?MPIX?_\w+$/i;

/** Later tables of the same shape, such as those of traffic within a node, repeat part of the first. */
class RankFileParser {
  readonly file: RankFile = { routines: [], sizes: [], callers: [], summary: new Map() };
  private readRow?: (cells: string[]) => void;
  private hasRoutines = false;
  private line = "";

  constructor(private readonly path: string) {}

  add(line: string): void {
    const { file } = this;
    this.line = line;
    const cells = line.split(/\s+/);
    const text = cells.join(" ");
    const heading = /^Data for MPI rank (\d+) of (\d+)/i.exec(text);
    const elapsed = /^total elapsed time ?= ?(\S+)/i.exec(text);
    const caller = /^communication time ?= ?\S+ sec, (parent|call site address) ?= ?(.+)/i.exec(text);
    const total = /^total communication time ?= ?(\S+)/i.exec(text);
    if (total) file.mpiSeconds ??= this.value(total[1]);
    if (heading) this.startRank(Number(heading[1]), Number(heading[2]));
    else if (elapsed) file.seconds ??= this.value(elapsed[1]);
    else if (caller) this.readRow = this.callerRows(caller[2], caller[1].toLowerCase() !== "parent");
    else if (/^MPI Routine #calls avg/i.test(text)) this.readRow = this.hasRoutines ? undefined : this.routineRows();
    else if (/^Message size distributions/i.test(text)) this.readRow = this.sizeRows();
    else if (/^taskid .*comm\(s\)/i.test(text)) this.readRow = this.summaryRows(text.toLowerCase().split(" "));
    else if (/^(total communication time|Communication summary|.*distributions?:$)/i.test(text))
      this.readRow = undefined;
    else this.readRow?.(cells);
  }

  private startRank(rank: number, ranks: number): void {
    checkLimit("locations", Math.max(rank + 1, ranks), this.path);
    if (this.hasRoutines) {
      throw new InputError(`${this.path}: holds more than one rank's report. Save each as mpi_profile.JOB.RANK.`);
    }
    Object.assign(this.file, { rank, ranks });
  }

  private value(text: string | undefined): number {
    return reportedNumber(text, this.line, this.path);
  }

  private count(text: string | undefined): number {
    return reportedNumber(text, this.line, this.path, true);
  }

  private row(call: string, [calls, meanBytes, seconds]: readonly string[]): Row {
    return { call, calls: this.count(calls), meanBytes: this.value(meanBytes), seconds: this.value(seconds) };
  }

  private routineRows(): (cells: string[]) => void {
    this.hasRoutines = true;
    return ([call, ...values]) => {
      if (ROUTINE.test(call)) this.file.routines.push(this.row(call, values));
    };
  }

  private sizeRows(): (cells: string[]) => void {
    let call = "";
    return (cells) => {
      if (!/^\d/.test(cells[0])) call = ROUTINE.test(cells[0]) ? cells[0] : "";
      else if (call) this.file.sizes.push(this.row(call, cells));
    };
  }

  private callerRows(caller: string, isAddress: boolean): (cells: string[]) => void {
    return ([call, calls, seconds]) => {
      if (!ROUTINE.test(call)) return;
      this.file.callers.push({ call, caller, isAddress, calls: this.count(calls), seconds: this.value(seconds) });
    };
  }

  private summaryRows(columns: readonly string[]): (cells: string[]) => void {
    const [mpi, elapsed] = [columns.indexOf("comm(s)"), columns.indexOf("elapsed(s)")];
    const host = columns.findIndex((column) => column.startsWith("host"));
    return (cells) => {
      // Counter listings and the like may follow.
      if (!/^\d+$/.test(cells[0]) || cells.length < columns.length || elapsed < 0) {
        if (this.file.summary.size > 0) this.readRow = undefined;
        return;
      }
      checkLimit("locations", Number(cells[0]) + 1, this.path);
      const row = { mpiSeconds: this.value(cells[mpi]), seconds: this.value(cells[elapsed]), host: cells[host] };
      this.file.summary.set(Number(cells[0]), row);
    };
  }
}

export async function parseRankFile(path: string, files: Files): Promise<RankFile> {
  const parser = new RankFileParser(path);
  await eachLine(files, path, (line) => parser.add(line));
  return parser.file;
}

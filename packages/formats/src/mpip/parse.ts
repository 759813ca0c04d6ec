import { type Files, InputError } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { eachLine } from "../bytes/text.js";
import { reportedNumber } from "../profiles/numbers.js";

/** One level of a call site's stack, innermost first. */
export interface Frame {
  /** A file, or an address. */
  readonly file: string;
  readonly line?: number;
  readonly caller: string;
}

/** A site's figures on one rank, or on all. NaN stands for unknown. */
export interface Figures {
  calls: number;
  seconds: number;
  maxSeconds: number;
  messages: number;
  bytes: number;
  minBytes: number;
  maxBytes: number;
}

export interface Site {
  readonly id: number;
  /** Without "MPI_". */
  readonly call: string;
  readonly total: Figures;
  readonly byRank: Map<number, Figures>;
}

export interface TaskTime {
  readonly app: number;
  readonly mpi: number;
}

export interface Report {
  readonly metadata: Map<string, string>;
  readonly hosts: Map<number, string>;
  readonly tasks: Map<number, TaskTime>;
  /** A concise report's rows "max", "mean", "min" and "aggregate", with the ranks that had the extremes. */
  readonly statistics: Map<string, TaskTime & { readonly appTask: number; readonly mpiTask: number }>;
  readonly stacks: Map<number, Frame[]>;
  readonly sites: Map<string, Site>;
  isComplete: boolean;
}

const NONE = Number.NaN;
const MILLISECONDS = 1000;

function unknownFigures(): Figures {
  return { calls: NONE, seconds: NONE, maxSeconds: NONE, messages: NONE, bytes: NONE, minBytes: NONE, maxBytes: NONE };
}

/** The histograms of collective time and message size are left alone: they give shares that do not add up. */
class ReportParser {
  readonly report: Report = {
    metadata: new Map(),
    hosts: new Map(),
    tasks: new Map(),
    statistics: new Map(),
    stacks: new Map(),
    sites: new Map(),
    isComplete: false,
  };
  private readRow?: () => void;
  /** The present table's headings, in lower case. They differ between versions. */
  private columns?: string[];
  private line = "";
  private cells: string[] = [];
  private readonly sections: readonly (readonly [RegExp, () => void])[] = [
    [/^MPI Time/i, () => this.taskRow()],
    [/^Task Time Statistics/i, () => this.statisticsRow()],
    [/^Callsites:/i, () => this.frameRow()],
    [/^Aggregate Time/i, () => this.aggregateTimeRow()],
    [/^Aggregate Sent Message Size/i, () => this.aggregateSizeRow()],
    [/^Callsite Time statistics/i, () => this.timeRow()],
    [/^Callsite Message Sent statistics/i, () => this.sizeRow()],
  ];

  constructor(private readonly path: string) {}

  add(line: string, isWhole: boolean): void {
    const { report } = this;
    const title = /^@-+\s*(.*)/.exec(line)?.[1];
    if (title !== undefined) {
      if (report.isComplete) {
        throw new InputError(`${this.path}: holds more than one mpiP report. Save each in a file of its own.`);
      }
      report.isComplete = /^End of Report/i.test(title);
      this.readRow = this.sections.find(([pattern]) => pattern.test(title))?.[1];
      this.columns = undefined;
    } else if (line.startsWith("@")) this.attribute(line);
    else if (this.readRow && isWhole && !line.startsWith("---")) {
      this.line = line;
      this.cells = line.split(/\s+/);
      if (this.columns) this.readRow();
      else this.columns = this.cells.map((cell) => cell.toLowerCase());
    }
  }

  private attribute(line: string): void {
    const colon = line.indexOf(":");
    const [name, value] = [line.slice(1, colon).trim(), line.slice(colon + 1).trim()];
    const [, rank, host] = (/^MPI Task Assignment$/i.test(name) && /^(\d+)\s+(.*)/.exec(value)) || [];
    if (host) this.report.hosts.set(Number(rank), host);
    else if (colon > 0) this.report.metadata.set(name, value);
  }

  private has(column: string): boolean {
    return this.columns?.includes(column) ?? false;
  }

  private cell(column: string | number): string | undefined {
    return this.cells[typeof column === "number" ? column : (this.columns?.indexOf(column) ?? -1)];
  }

  private value(column: string | number): number {
    return reportedNumber(this.cell(column), this.line, this.path);
  }

  private count(column: string | number): number {
    return reportedNumber(this.cell(column), this.line, this.path, true);
  }

  private rank(column: string | number): number {
    checkLimit("locations", this.count(column) + 1, this.path);
    return this.count(column);
  }

  /** The figures that the present row is about. */
  private figures(): Figures {
    const [call, id] = [this.cells[0], this.count("site")];
    const key = `${id} ${call.toLowerCase()}`;
    const site = this.report.sites.get(key) ?? { id, call, total: unknownFigures(), byRank: new Map() };
    this.report.sites.set(key, site);
    if (!this.has("rank") || this.cell("rank") === "*") return site.total;
    const figures = site.byRank.get(this.rank("rank")) ?? unknownFigures();
    site.byRank.set(this.rank("rank"), figures);
    return figures;
  }

  private taskRow(): void {
    if (this.cells[0] !== "*") this.report.tasks.set(this.rank(0), { app: this.value(1), mpi: this.value(2) });
  }

  private statisticsRow(): void {
    const name = this.cells[0].toLowerCase();
    if (name === "stddev") return;
    const [appTask, mpiTask] = name === "max" || name === "min" ? [this.rank(3), this.rank(4)] : [NONE, NONE];
    this.report.statistics.set(name, { app: this.value(1), mpi: this.value(2), appTask, mpiTask });
  }

  /** An address has no line, only the innermost level names the MPI call, and a C++ function's name has spaces. */
  private frameRow(): void {
    const [id, level] = [this.count(0), this.count(1)];
    const rest = this.cells.slice(2, level === 0 ? -1 : undefined);
    const lineAt = rest.findIndex((cell, at) => at > 0 && /^\d+$/.test(cell));
    const frame =
      lineAt < 0
        ? { file: rest[0] ?? "", caller: rest.slice(1).join(" ") }
        : {
            file: rest.slice(0, lineAt).join(" "),
            line: Number(rest[lineAt]),
            caller: rest.slice(lineAt + 1).join(" "),
          };
    const stack = this.report.stacks.get(id) ?? [];
    stack.push(frame);
    this.report.stacks.set(id, stack);
  }

  private aggregateTimeRow(): void {
    const total = this.figures();
    total.seconds = this.value("time") / MILLISECONDS;
    if (this.has("count")) total.calls = this.count("count");
  }

  private aggregateSizeRow(): void {
    const total = this.figures();
    total.calls = total.messages = this.count("count");
    total.bytes = this.value("total");
  }

  /** A concise report has one row for a site, with the mean over its tasks in place of that over its calls. */
  private timeRow(): void {
    const figures = this.figures();
    if (this.has("tasks")) {
      figures.seconds = (this.count("tasks") * this.value("mean")) / MILLISECONDS;
      return;
    }
    figures.calls = this.count("count");
    figures.seconds = (figures.calls * this.value("mean")) / MILLISECONDS;
    figures.maxSeconds = this.value("max") / MILLISECONDS;
  }

  private sizeRow(): void {
    const figures = this.figures();
    if (this.has("tasks")) {
      figures.bytes = this.count("tasks") * this.value("mean");
      return;
    }
    figures.messages = this.count("count");
    figures.bytes = this.value("sum");
    figures.minBytes = this.value("min");
    figures.maxBytes = this.value("max");
  }
}

export async function parseReport(path: string, files: Files): Promise<Report> {
  const parser = new ReportParser(path);
  await eachLine(files, path, (line, isWhole) => parser.add(line, isWhole));
  return parser.report;
}

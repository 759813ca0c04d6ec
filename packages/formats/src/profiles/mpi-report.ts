import { CallTree, ProfileBuilder, type Region, RegionTable, ROOT, type RunData, type Warning } from "@rankscope/core";
import { CALL_PATH_DETAIL, CALL_SITES, type CallSite, checkLimit, MESSAGE_TOTALS } from "@rankscope/core/internal";
import { type MessageRow, messageTotals, provide } from "./provided.js";
import { arrangeLocations } from "./system.js";

/** MPI time that a report gives for a rank without naming the functions. */
export const UNITEMISED: Region = { name: "MPI (not itemised)", paradigm: "mpi" };

/** Calls of one MPI function on one rank. An unknown number of calls is NaN. */
export interface Calls {
  readonly callPath: number;
  readonly calls: number;
  readonly seconds: number;
}

export interface RankReport {
  readonly rank: number;
  /** From MPI_Init to MPI_Finalize; NaN if the report does not say. */
  seconds: number;
  node?: string;
  readonly calls: Calls[];
}

/** What mpiP and IBM's wrappers both report: the MPI calls of each rank, and of the program only its run time. */
export class MpiReport {
  readonly tree = new CallTree();
  readonly ranks = new Map<number, RankReport>();
  readonly messages: MessageRow[] = [];
  readonly metadata = new Map<string, string>();
  readonly warnings: Warning[] = [];
  private readonly regions = new RegionTable();
  private readonly sites = new Map<string, { site: CallSite; ranks: Set<number> }>();

  constructor(readonly path: string) {}

  rank(rank: number): RankReport {
    checkLimit("locations", rank + 1, this.path);
    const report = this.ranks.get(rank) ?? { rank, seconds: Number.NaN, calls: [] };
    this.ranks.set(rank, report);
    return report;
  }

  /** `frames` are the callers, outermost first, and then the MPI function. */
  callPath(frames: readonly Region[]): number {
    checkLimit("callDepth", frames.length, this.path);
    return frames.reduce((parent, region) => this.tree.child(parent, this.regions.add(region)), ROOT);
  }

  addMessages(callPath: number, row: MessageRow): void {
    this.messages.push({ ...row, callPath, region: this.tree.region[callPath] });
  }

  /** Entries of one source and call path are one site, though address randomisation gives each rank its own id. */
  addToSite(part: Omit<CallSite, "region">): void {
    const key = `${part.callPath} ${part.source}`;
    const { site: sum, ranks = new Set<number>() } = this.sites.get(key) ?? {};
    for (const rank of part.ranks) ranks.add(rank);
    const site = {
      ...part,
      region: this.tree.region[part.callPath],
      calls: part.calls + (sum?.calls ?? 0),
      seconds: part.seconds + (sum?.seconds ?? 0),
      maxSeconds: Math.max(part.maxSeconds, sum?.maxSeconds ?? 0),
      bytes: part.bytes + (sum?.bytes ?? 0),
    };
    this.sites.set(key, { site, ranks });
  }

  finish(statedRanks = 0): RunData {
    const { tree, messages, sites } = this;
    const found = [...this.ranks.values()].filter(({ seconds, calls }) => seconds >= 0 || calls.length > 0);
    const { definitions, measured, warnings } = arrangeLocations(
      found.map((report) => ({ ...report, name: "thread 0", kind: "thread" as const })),
      this.path,
      statedRanks,
    );
    const builder = new ProfileBuilder(tree, 0);
    for (const report of measured) {
      let outside = report?.seconds ?? 0;
      for (const { callPath, calls, seconds } of report?.calls ?? []) {
        builder.add(callPath, calls, [seconds]);
        outside -= seconds;
      }
      if (report) builder.add(ROOT, 0, [Math.max(0, outside || 0)]);
      builder.endLocation();
    }
    const callSites = (): CallSite[] =>
      [...sites.values()]
        .map(({ site, ranks }) => ({ ...site, ranks: [...ranks].sort((a, b) => a - b) }))
        .sort((a, b) => b.seconds - a.seconds);
    const isFlat = tree.parent.subarray(1, tree.length).every((parent) => parent === ROOT);
    return {
      definitions: { ...definitions, regions: this.regions.regions, counters: [] },
      callTree: tree,
      profile: builder.finish(),
      metadata: Object.fromEntries(this.metadata),
      warnings: [...this.warnings, ...warnings],
      providers: [
        isFlat && provide(CALL_PATH_DETAIL, () => "flat" as const),
        messages.length > 0 && provide(MESSAGE_TOTALS, () => messageTotals(messages)),
        sites.size > 0 && provide(CALL_SITES, callSites),
      ].filter((provider) => provider !== false),
    };
  }
}

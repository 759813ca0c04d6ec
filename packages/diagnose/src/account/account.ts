import { ROOT, type Run } from "@rankscope/core";
import { type Cause, Payer } from "@rankscope/imbalance/internal";
import type { TimeBreakdown } from "@rankscope/metrics/internal";
import { type Basis, PHASES, type Phase } from "./basis.js";
import type { Ledger, Sheet } from "./ledger.js";
import { type Part, partAt } from "./parts.js";

/** Some seconds of the run, summed over ranks. No second is in two entries. */
export interface Entry {
  readonly phase: Phase;
  readonly part: Part;
  seconds: number;
  /** Where the time was spent or, for waiting, what caused it. */
  readonly callPath: number;
  readonly isWaiting?: boolean;
  readonly cause?: Cause;
}

/** What is known of a run beyond its times. */
export interface Knowledge {
  readonly causes: readonly Cause[];
  /** The part of those causes that a finding explains better than their call path does. */
  readonly explained: ReadonlyMap<Cause, Part>;
  readonly serverSeconds: number;
  /** These hide within the times of other parts. */
  readonly offCpuSeconds: number;
  readonly measurementSeconds: number;
  readonly hiddenWaitingSeconds: number;
}

export const secondsOf = (entries: readonly Entry[]): number => entries.reduce((sum, { seconds }) => sum + seconds, 0);

const isEdge = ({ part }: Entry): boolean => part === "start-up" || part === "shutdown";

/** All time of all ranks, as useful work and named losses. */
export class Account {
  readonly entries: Entry[] = [];
  private readonly waited = { "start-up": 0, steady: 0, shutdown: 0 };

  constructor(
    private readonly run: Run,
    private readonly breakdown: TimeBreakdown,
    readonly basis: Basis,
    ledger: Ledger,
    knowledge: Knowledge,
  ) {
    for (const phase of PHASES) this.book(phase, ledger[phase]);
    this.setAside(
      "off-cpu",
      knowledge.offCpuSeconds,
      (entry) => !isEdge(entry) && !/absent|unselected/.test(entry.part),
    );
    this.setAside("measurement", knowledge.measurementSeconds, ({ part }) => part === "useful");
    this.setAside(
      "load-imbalance",
      knowledge.hiddenWaitingSeconds,
      ({ phase, part }) => phase === "steady" && (part === "transfers" || part === "collectives"),
    );
    this.chargeWaiting(knowledge);
  }

  /** The entries of a phase, or of one part in it. */
  in(phase: Phase, part?: Part): Entry[] {
    return this.entries.filter(
      (entry) => entry.phase === phase && (part ? entry.part === part : entry.part !== "unselected"),
    );
  }

  private add(phase: Phase, part: Part, seconds: number, more: Partial<Entry> = {}): void {
    if (seconds !== 0) this.entries.push({ phase, part, seconds, callPath: ROOT, ...more });
  }

  private book(phase: Phase, { seconds, unweighted, waited, idle, idleDevices, absent }: Sheet): void {
    const { run, breakdown, basis } = this;
    const first = this.entries.length;
    // The edges are cut by estimate within one gap, which can leave a call path a little less than nothing.
    let excess = 0;
    let idleSeconds = idle;
    for (const [callPath, spent] of seconds.entries()) {
      if (spent < 0) excess -= spent;
      if (!(spent > 0)) continue;
      const part = partAt(run, breakdown, callPath);
      const waiting = spent * Math.min(1, Math.max(0, waited[callPath] / unweighted[callPath]) || 0);
      this.waited[phase] += waiting;
      if (part === "idle-threads") idleSeconds += spent - waiting;
      else
        this.add(!basis.edges && (part === "start-up" || part === "shutdown") ? part : phase, part, spent - waiting, {
          callPath,
        });
    }
    // Workers that compute while their main thread is in MPI would count twice.
    excess += Math.max(0, -idleSeconds) + Math.max(0, -absent);
    const own = this.entries.slice(first);
    const useful = own.filter(({ part }) => part === "useful");
    const donors = secondsOf(useful) >= excess ? useful : own;
    const kept = Math.max(0, 1 - excess / secondsOf(donors));
    for (const entry of donors) entry.seconds *= kept;
    this.add(phase, "idle-threads", Math.max(0, idleSeconds));
    this.add(phase, "idle-devices", idleDevices);

    const { from, to, steps, within } = run.selection;
    const isNarrowed = (from ?? to ?? steps ?? within) !== undefined;
    if (phase !== "steady") this.add(phase, phase, Math.max(0, absent));
    else if (isNarrowed) this.add(phase, "unselected", Math.max(0, absent));
    else this.add(run.trace ? phase : "shutdown", run.trace ? "absent" : "shutdown", Math.max(0, absent));
  }

  /** Takes a loss whose place is unknown evenly out of the entries that may hold it. */
  private setAside(part: Part, seconds: number, mayHold: (entry: Entry) => boolean): void {
    const holders = this.entries.filter(mayHold);
    const share = Math.min(1, seconds / secondsOf(holders));
    if (!(share > 0)) return;
    for (const phase of PHASES)
      this.add(phase, part, share * secondsOf(holders.filter((entry) => entry.phase === phase)));
    for (const entry of holders) entry.seconds *= 1 - share;
  }

  /** Each phase's waiting goes to its own causes first, then to those across an edge. */
  private chargeWaiting({ causes, explained, serverSeconds }: Knowledge): void {
    const { run, breakdown } = this;
    const open = { ...this.waited };
    const all = causes.map((cause) => ({ cause, left: cause.ticks / run.ticksPerSecond }));
    const costs = all.filter(({ cause }) => cause.payer !== Payer.Threads);
    const partOf = (cause: Cause): Part => {
      if (cause.payer === Payer.Threads) return "idle-threads";
      const part =
        explained.get(cause) ??
        (cause.payer === Payer.OtherGroup ? "uneven-programs" : partAt(run, breakdown, cause.callPath));
      return part === "useful" ? "load-imbalance" : part;
    };
    const charge = (phase: Phase, some: typeof costs): void => {
      const share = Math.min(1, open[phase] / some.reduce((sum, { left }) => sum + left, 0));
      for (const cost of share > 0 ? some : []) {
        const { cause, left } = cost;
        this.add(phase, partOf(cause), share * left, { callPath: cause.callPath, isWaiting: true, cause });
        open[phase] -= share * left;
        cost.left -= share * left;
      }
    };
    for (const phase of PHASES)
      charge(
        phase,
        costs.filter(({ cause }) => cause.part === phase),
      );
    for (const phase of PHASES) charge(phase, costs);
    // A rank that waits for its own threads is late too.
    for (const phase of serverSeconds > 0 ? [] : PHASES)
      charge(
        phase,
        all.filter(({ cause }) => cause.payer === Payer.Threads),
      );
    const ofServers =
      Math.min(1, serverSeconds / PHASES.reduce((sum, phase) => sum + Math.max(0, open[phase]), 0)) || 0;
    for (const phase of PHASES) {
      this.add(phase, "idle-servers", Math.max(0, open[phase]) * ofServers, { isWaiting: true });
      this.add(phase, "other-waiting", Math.max(0, open[phase]) * (1 - ofServers), { isWaiting: true });
    }
  }
}

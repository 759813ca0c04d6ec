import { createTable, PATTERNS, type RowTable, RowWriter, type Store, type WaitStates } from "@rankscope/core";
import { IS_MESSAGE, PairTable } from "@rankscope/engine";
import { IS_THREAD } from "../../patterns.js";
import { PERIODS } from "../periods.js";

/** Who pays for a delay. */
export enum Payer {
  Ranks = 0,
  /** Ranks that run another program. */
  OtherGroup = 1,
  Threads = 2,
  /** Threads that stand still because their rank waits. That is no problem of its own. */
  Bystanders = 3,
}

/** A charge is filed at payer × PERIODS + period. */
export const FILINGS = 4 * PERIODS;

/**
 * A wait, the `row` of `location`, for `other`. Its `total` is shared among the call paths of the last so many `shares`
 * and the waits of `other` from `firstHeld` up to `endHeld`. `symptom` is its call path × number of patterns + its pattern.
 */
const LOGGED = {
  row: "int32",
  location: "int32",
  other: "int32",
  firstHeld: "int32",
  endHeld: "int32",
  shares: "int32",
  symptom: "int32",
  period: "uint8",
  ticks: "float64",
  selected: "float64",
  total: "float64",
} as const;
const SHARES = { callPath: "int32", ticks: "float64" } as const;
/** A wait inherits its length times the sum of `rate` over itself and all later waits of its location. */
const RATES = { rate: "float64" } as const;

/** A call path with less than this share of a wait is not named as a cause of it. */
const MIN_SYMPTOM_SHARE = 0.02;

/** Logs waits with their shares, and then takes them latest first to pass indirect cost on, as docs/waiting.md says. */
export class Charges {
  /** By call path and location × FILINGS + filing: direct, indirect. */
  readonly charges = new PairTable(2);
  /**
   * By causing call path × FILINGS + filing, and symptom: the ticks that it is charged for those waits, the largest
   * charge, and that one's row.
   */
  readonly symptoms = new PairTable(3);
  /** By waiting group and causing group. */
  readonly betweenGroups = new PairTable(1);
  readonly waitWriter = new RowWriter(LOGGED);
  readonly shareWriter = new RowWriter(SHARES);
  /** What is logged and not yet settled, in pieces that the store may move to disk. */
  private logged: RowTable<typeof LOGGED>;
  private shares: RowTable<typeof SHARES>;
  /** For the waiting of ranks and then for that of threads, so that a rank's cost never holds its idle threads'. */
  private readonly rates: RowTable<typeof RATES>[];
  private readonly sums: Float64Array;

  constructor(
    private readonly store: Store,
    private readonly waits: WaitStates,
    /** By location. */
    private readonly groupOf: Int32Array,
    hasThreads: boolean,
  ) {
    this.logged = createTable(store, LOGGED);
    this.shares = createTable(store, SHARES);
    this.rates = Array.from({ length: hasThreads ? 2 : 1 }, () => waits.alongside(RATES));
    this.sums = new Float64Array(groupOf.length);
  }

  get length(): number {
    return this.logged.length + this.waitWriter.length;
  }

  endPiece(): void {
    this.logged.append(this.waitWriter.take().blocks);
    this.shares.append(this.shareWriter.take().blocks);
  }

  /** Charges all that is logged. No later wait can pass cost on to that. */
  settle(): void {
    this.endPiece();
    for (const ofThreads of this.rates.keys()) {
      this.sums.fill(0);
      for (let piece = this.logged.first.length - 1; piece >= 0; piece--) this.settlePiece(piece, ofThreads);
    }
    this.logged.release();
    this.shares.release();
    this.logged = createTable(this.store, LOGGED);
    this.shares = createTable(this.store, SHARES);
  }

  release(): void {
    for (const table of this.rates) table.release();
  }

  /** A piece fills at most one block of `logged`. */
  private settlePiece(piece: number, ofThreads: number): void {
    const { logged, sums, groupOf, waits } = this;
    const { rate: rates } = this.rates[ofThreads];
    const block = logged.first[piece];
    if (block === logged.end[piece]) return;
    const [row, location, other] = [logged.row.page(block), logged.location.page(block), logged.other.page(block)];
    const [first, end, count] = [logged.firstHeld.page(block), logged.endHeld.page(block), logged.shares.page(block)];
    const [symptom, period] = [logged.symptom.page(block), logged.period.page(block)];
    const [ticks, chosen, total] = [logged.ticks.page(block), logged.selected.page(block), logged.total.page(block)];
    let share = this.shares.end[piece];
    for (let at = row.length - 1; at >= 0; at--) {
      share -= count[at];
      const pattern = symptom[at] % PATTERNS.length;
      const selected = IS_THREAD[pattern] === ofThreads ? chosen[at] : 0;
      sums[location[at]] += rates.get(row[at]);
      // Rounding leaves traces of rates that were added and taken away again.
      const inherited = sums[location[at]] > 1e-9 ? sums[location[at]] * ticks[at] : 0;
      if (!(total[at] > 0) || selected + inherited === 0) continue;

      const direct = selected / (IS_MESSAGE[pattern] === 1 ? Math.max(total[at], ticks[at]) : total[at]);
      const indirect = inherited / total[at];
      let payer = groupOf[location[at]] === groupOf[other[at]] ? Payer.Ranks : Payer.OtherGroup;
      if (IS_THREAD[pattern] === 1) payer = Payer.Threads;
      else if (ofThreads === 1) payer = Payer.Bystanders;
      const filing = payer * PERIODS + period[at];
      for (let next = share; next < share + count[at]; next++) {
        const path = this.shares.callPath.get(next);
        const extra = this.shares.ticks.get(next);
        const place = this.charges.at(path, other[at] * FILINGS + filing);
        this.charges.sums[place] += direct * extra;
        this.charges.sums[place + 1] += indirect * extra;
        if (extra >= total[at] * MIN_SYMPTOM_SHARE)
          this.noteSymptom(path * FILINGS + filing, symptom[at], row[at], (direct + indirect) * extra);
      }
      if (payer === Payer.OtherGroup) {
        const place = this.betweenGroups.at(groupOf[location[at]], groupOf[other[at]]);
        this.betweenGroups.sums[place] += selected + inherited;
      }
      if (end[at] <= first[at]) continue;
      rates.set(end[at] - 1, rates.get(end[at] - 1) + direct + indirect);
      if (first[at] > waits.first[other[at]]) rates.set(first[at] - 1, rates.get(first[at] - 1) - direct - indirect);
    }
  }

  private noteSymptom(cause: number, symptom: number, row: number, ticks: number): void {
    const at = this.symptoms.at(cause, symptom);
    const { sums } = this.symptoms;
    sums[at] += ticks;
    if (ticks <= sums[at + 1]) return;
    sums[at + 1] = ticks;
    sums[at + 2] = row;
  }
}

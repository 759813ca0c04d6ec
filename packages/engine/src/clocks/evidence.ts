import { TupleIndex } from "../tuple-index.js";
import type { Exchange, Exchanges } from "./exchanges.js";
import type { LinearClocks } from "./linear-clocks.js";

/** Evidence is kept from each of this many parts of the run, so that drift shows. */
const MESSAGE_WINDOWS = 8;
const COLLECTIVE_WINDOWS = 24;

/** The quickest exchange from one clock to another in a window. Its times are as recorded. */
export interface Passage {
  readonly from: number;
  readonly to: number;
  departure: number;
  arrival: number;
  /** By the clocks that it was found with. */
  delay: number;
}

/** Instants that were about simultaneous, as recorded. */
export interface Release {
  readonly clocks: Int32Array;
  readonly times: Float64Array;
  /** By how many ticks they may differ. */
  readonly spread: number;
}

/** The few exchanges that say most about the clocks. Which those are depends on the drift that is known so far. */
export class Evidence {
  /** Places 2k and 2k + 1 are the two directions between a pair of clocks in one window. */
  readonly passages: (Passage | undefined)[] = [];
  private readonly pairs = new TupleIndex();
  private readonly quickest = new Map<number, Release>();

  constructor(
    exchanges: Exchanges,
    private readonly clocks: LinearClocks,
  ) {
    exchanges.visit(
      (rank, recorded) => recorded + clocks.shift(clocks.ofRank[rank], recorded),
      (exchange) => {
        this.notePassages(exchange);
        if (exchange.synchronised >= 0) this.noteRelease(exchange);
      },
    );
  }

  get releases(): Release[] {
    return [...this.quickest.values()];
  }

  private notePassages({ departures, arrivals }: Exchange): void {
    const { clocks, passages } = this;
    const latest = departures.latest();
    const from = clocks.ofRank[departures.rank[latest]];
    const departure = departures.recorded[latest];
    for (let at = 0; at < arrivals.length; at++) {
      const to = clocks.ofRank[arrivals.rank[at]];
      if (to === from) continue;
      const arrival = arrivals.recorded[at];
      const low = Math.min(from, to);
      const window = clocks.window(low, low === from ? departure : arrival, MESSAGE_WINDOWS);
      const pair = this.pairs.numberOf(low, Math.max(from, to), 0, window);
      if (2 * pair === passages.length) passages.push(undefined, undefined);
      const place = 2 * pair + Number(low === to);
      const delay = arrivals.time[at] - departures.time[latest];
      if (!(delay >= (passages[place]?.delay as number))) passages[place] = { from, to, departure, arrival, delay };
    }
  }

  /** All members leave at about the same time: within what the operation took, which is the shortest stay in it. */
  private noteRelease({ departures, arrivals, synchronised }: Exchange): void {
    const { clocks } = this;
    let spread = Number.POSITIVE_INFINITY;
    for (let at = 0; at < arrivals.length; at++) {
      spread = Math.min(spread, arrivals.recorded[at] - departures.recorded[at]);
    }
    const window = clocks.window(clocks.ofRank[arrivals.rank[0]], arrivals.recorded[0], COLLECTIVE_WINDOWS);
    const place = synchronised * COLLECTIVE_WINDOWS + window;
    if (spread >= (this.quickest.get(place)?.spread as number)) return;
    this.quickest.set(place, {
      clocks: arrivals.rank.slice(0, arrivals.length).map((rank) => clocks.ofRank[rank]),
      times: arrivals.recorded.slice(0, arrivals.length),
      spread,
    });
  }
}

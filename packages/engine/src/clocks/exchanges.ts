import type { Communication, Communicator } from "@rankscope/core";
import { grown } from "@rankscope/core/internal";
import { Flow, flowOf, gives, takes } from "./roles.js";

/** Where a time that a rank recorded lies on the corrected timeline. */
export type Clocks = (rank: number, recorded: number) => number;

/** The instants on one side of an exchange. */
export class Instants {
  length = 0;
  rank = new Int32Array(16);
  call = new Int32Array(16);
  recorded = new Float64Array(16);
  /** On the corrected timeline. */
  time = new Float64Array(16);

  add(rank: number, call: number, recorded: number, time: number): void {
    const at = this.length++;
    if (at === this.rank.length) {
      this.rank = grown(this.rank, this.length);
      this.call = grown(this.call, this.length);
      this.recorded = grown(this.recorded, this.length);
      this.time = grown(this.time, this.length);
    }
    this.rank[at] = rank;
    this.call[at] = call;
    this.recorded[at] = recorded;
    this.time[at] = time;
  }

  latest(): number {
    let latest = 0;
    for (let at = 1; at < this.length; at++) if (this.time[at] > this.time[latest]) latest = at;
    return latest;
  }
}

/** A message or a collective, as clocks see it: no arrival may lie before any departure. Neither side is empty. */
export interface Exchange {
  readonly departures: Instants;
  readonly arrivals: Instants;
  isMessage: boolean;
  /** The communicator of a blocking collective whose members all wait for all, or else -1. */
  synchronised: number;
}

/** Shows a run's exchanges through one reused object. */
export class Exchanges {
  private readonly exchange: Exchange = {
    departures: new Instants(),
    arrivals: new Instants(),
    isMessage: true,
    synchronised: -1,
  };

  constructor(
    readonly communication: Communication,
    private readonly communicators: readonly Communicator[],
  ) {}

  visit(clocks: Clocks, visit: (exchange: Readonly<Exchange>) => void): void {
    this.showMessages(clocks, visit);
    const { first, members, length } = this.communication.instances;
    this.exchange.isMessage = false;
    for (let instance = 0; instance < length; instance++) {
      const rows = members.subarray(first[instance], first[instance + 1]);
      const flow = rows.length > 0 ? flowOf(this.communication, this.communicators, rows[0]) : Flow.Unknown;
      if (flow === Flow.Prefix) this.showScan(rows, clocks, visit);
      else if (flow !== Flow.Unknown) this.showCollective(rows, flow, clocks, visit);
    }
  }

  private showMessages(clocks: Clocks, visit: (exchange: Exchange) => void): void {
    const { sends, receives, rankOf } = this.communication;
    const { exchange } = this;
    const { departures, arrivals } = exchange;
    exchange.isMessage = true;
    exchange.synchronised = -1;
    for (const [location, rank] of rankOf.entries()) {
      for (let row = receives.first[location]; row < receives.end[location]; row++) {
        const send = receives.send.get(row);
        if (send < 0) continue;
        const sender = receives.peer.get(row);
        const sent = sends.time.get(send);
        const received = receives.time.get(row);
        departures.length = arrivals.length = 0;
        departures.add(sender, sends.call.get(send), sent, clocks(sender, sent));
        arrivals.add(rank, receives.completeCall.get(row), received, clocks(rank, received));
        visit(exchange);
      }
    }
  }

  private showCollective(rows: Int32Array, flow: number, clocks: Clocks, visit: (exchange: Exchange) => void): void {
    const { collectives } = this.communication;
    const { exchange } = this;
    const { departures, arrivals } = exchange;
    departures.length = arrivals.length = 0;
    for (const row of rows) this.addMember(row, flow, clocks);
    const waitForAll = departures.length === rows.length && arrivals.length === rows.length;
    const isBlocking = collectives.call.get(rows[0]) === collectives.completeCall.get(rows[0]);
    exchange.synchronised = waitForAll && isBlocking ? collectives.communicator.get(rows[0]) : -1;
    if (departures.length > 0 && arrivals.length > 0) visit(exchange);
  }

  /** Each member of a scan is an exchange of its own, with the latest of the members up to it. */
  private showScan(rows: Int32Array, clocks: Clocks, visit: (exchange: Exchange) => void): void {
    const { collectives, rankOf } = this.communication;
    const { exchange } = this;
    const { departures, arrivals } = exchange;
    const rowOfRank = new Map(Array.from(rows, (row) => [rankOf[collectives.locationOf(row)], row]));
    exchange.synchronised = -1;
    departures.length = 0;
    for (const rank of this.communicators[collectives.communicator.get(rows[0])].ranks) {
      const row = rowOfRank.get(rank);
      if (row === undefined) continue;
      arrivals.length = 0;
      this.addMember(row, Flow.Prefix, clocks);
      if (departures.length === 0) continue;
      const at = departures.latest();
      departures.length = 0;
      departures.add(departures.rank[at], departures.call[at], departures.recorded[at], departures.time[at]);
      if (arrivals.length > 0) visit(exchange);
    }
  }

  private addMember(row: number, flow: number, clocks: Clocks): void {
    const { collectives, rankOf } = this.communication;
    const rank = rankOf[collectives.locationOf(row)];
    const isRoot = collectives.root.get(row) === rank;
    if (gives(flow, isRoot, collectives.sent.get(row))) {
      const begin = collectives.begin.get(row);
      this.exchange.departures.add(rank, collectives.call.get(row), begin, clocks(rank, begin));
    }
    if (takes(flow, isRoot, collectives.received.get(row))) {
      const finish = collectives.finish.get(row);
      this.exchange.arrivals.add(rank, collectives.completeCall.get(row), finish, clocks(rank, finish));
    }
  }
}

/** Arrivals that lie before a departure which they depend on. */
export interface Violations {
  messages: number;
  collectives: number;
  /** In ticks. */
  largest: number;
  /** Whether there is one between two ranks of a node, which then cannot share a clock. */
  withinNode: boolean;
}

export function countViolations(exchanges: Exchanges, clocks: Clocks, nodeOfRank: Int32Array): Violations {
  const found: Violations = { messages: 0, collectives: 0, largest: 0, withinNode: false };
  exchanges.visit(clocks, ({ departures, arrivals, isMessage }) => {
    const latest = departures.latest();
    for (let at = 0; at < arrivals.length; at++) {
      const early = departures.time[latest] - arrivals.time[at];
      if (early <= 0) continue;
      if (isMessage) found.messages++;
      else found.collectives++;
      found.largest = Math.max(found.largest, early);
      found.withinNode ||= nodeOfRank[departures.rank[latest]] === nodeOfRank[arrivals.rank[at]];
    }
  });
  return found;
}

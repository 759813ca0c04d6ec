import { CallKind, type Communication, type Run } from "@rankscope/core";
import type { Ending } from "./endings.js";

/** Whom a blocked call waits for. */
export interface Partners {
  /** Empty if the trace does not tell. Ranks in the same collective share one array. */
  readonly ranks: readonly number[];
  /** Whether it rests on the rank's earlier calls: a source or a communicator is recorded only when a call returns. */
  readonly isInferred: boolean;
}

/** A location's last sends or receives. */
interface History {
  readonly callPaths: number[];
  readonly peers: number[];
}

/** A peer is told from this many operations before it, at the best place among so many earlier ones. */
const CONTEXT = 32;
const HISTORY = 4096;
const UNKNOWN: Partners = { ranks: [], isInferred: true };

/** Finds the partners of blocked calls. */
export class PartnerFinder {
  /** By rank: the sends to it that were never received, as their senders and tags. */
  readonly unreceived = new Map<number, { rank: number; tag: number }[]>();
  /** By communicator: how many collectives each rank has completed on it. */
  private readonly completed = new Map<number, Map<number, number>>();
  private readonly absent = new Map<string, readonly number[]>();

  constructor(
    private readonly run: Run,
    private readonly communication: Communication,
    private readonly endings: readonly Ending[],
  ) {
    const { sends, collectives, rankOf } = communication;
    for (const [location, rank] of rankOf.entries()) {
      for (let row = sends.first[location]; row < sends.end[location]; row++) {
        const peer = sends.peer.get(row);
        if (peer < 0 || sends.receive.get(row) >= 0 || endings[peer].state !== "blocked") continue;
        const send = { rank, tag: sends.tag.get(row) };
        this.unreceived.get(peer)?.push(send) ?? this.unreceived.set(peer, [send]);
      }
      for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
        const counts = this.completed.get(collectives.communicator.get(row)) ?? new Map<number, number>();
        this.completed.set(collectives.communicator.get(row), counts.set(rank, (counts.get(rank) ?? 0) + 1));
      }
    }
  }

  partnersOf(ending: Ending): Partners {
    const partners = this.byKind(ending);
    const isPair = partners.ranks.length === 0 && partners.isInferred && this.endings.length === 2;
    return isPair ? { ranks: [1 - ending.rank], isInferred: true } : partners;
  }

  private byKind(ending: Ending): Partners {
    switch (this.communication.calls.kind.get(ending.call)) {
      case CallKind.Send:
      case CallKind.Ssend:
      case CallKind.Rsend:
        return this.receiver(ending);
      case CallKind.Recv:
      case CallKind.Sendrecv:
      case CallKind.Probe:
        return this.senders(ending, [this.nextSource(ending)]);
      case CallKind.Wait:
      case CallKind.Test:
        return this.requests(ending);
      case CallKind.Init:
      case CallKind.Finalize:
        return { ranks: this.notIn(ending, -1), isInferred: false };
      case CallKind.Collective:
      case CallKind.CommunicatorCreation:
        return this.members(ending);
      default:
        return this.lastCommunicator(ending) < 0 ? UNKNOWN : this.members(ending);
    }
  }

  /** Some producers record a send only when it returns. */
  private receiver({ location, call }: Ending): Partners {
    const { calls, sends } = this.communication;
    const recent: History = { callPaths: [], peers: [] };
    for (let row = Math.max(sends.first[location], sends.end[location] - HISTORY); row < sends.end[location]; row++) {
      const peer = sends.peer.get(row);
      if (sends.call.get(row) === call && peer >= 0) return { ranks: [peer], isInferred: false };
      recent.callPaths.push(calls.callPath.get(sends.call.get(row)));
      recent.peers.push(peer);
    }
    const peer = likelyPeer(recent, calls.callPath.get(call));
    return peer < 0 ? UNKNOWN : { ranks: [peer], isInferred: true };
  }

  private openReceivers({ location }: Ending): number[] {
    const { sends } = this.communication;
    const ranks = new Set<number>();
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      if (sends.peer.get(row) >= 0 && sends.receive.get(row) < 0 && sends.completeCall.get(row) < 0)
        ranks.add(sends.peer.get(row));
    }
    return sorted(ranks);
  }

  /** A source whose message is already there is not what holds the rank up, unless every source's is. */
  private senders({ rank }: Ending, sources: readonly number[]): Partners {
    const sent = new Set(this.unreceived.get(rank)?.map((send) => send.rank));
    const known = sources.filter((source) => source >= 0);
    const silent = known.filter((source) => !sent.has(source));
    const likely = silent.length > 0 ? silent : known.length > 0 ? known : [...sent];
    return { ranks: sorted(new Set(likely)), isInferred: true };
  }

  private requests(ending: Ending): Partners {
    const { receives } = this.communication;
    const sources = this.recentReceives(ending).peers.filter((_, at, { length }) => {
      const row = receives.end[ending.location] - length + at;
      return receives.peer.get(row) === -1 && receives.completeCall.get(row) < 0;
    });
    const fromReceives = sources.length > 0 ? this.senders(ending, sources) : UNKNOWN;
    // A Waitall records no completion until it returns, so an open send may well be done.
    if (fromReceives.ranks.length > 0) return fromReceives;
    const ranks = this.openReceivers(ending);
    return { ranks, isInferred: sources.length > 0 || ranks.length === 0 };
  }

  /** The call path and source of a location's last receives. Sources that were never recorded are inferred. */
  private recentReceives({ location }: Ending): History {
    const { calls, receives } = this.communication;
    const recent: History = { callPaths: [], peers: [] };
    const end = receives.end[location];
    for (let row = Math.max(receives.first[location], end - HISTORY); row < end; row++) {
      const callPath = calls.callPath.get(receives.call.get(row));
      const peer = receives.peer.get(row);
      recent.peers.push(peer === -1 && end - row <= 4 * CONTEXT ? likelyPeer(recent, callPath) : peer);
      recent.callPaths.push(callPath);
    }
    return recent;
  }

  private nextSource(ending: Ending): number {
    return likelyPeer(this.recentReceives(ending), this.communication.calls.callPath.get(ending.call));
  }

  private members(ending: Ending): Partners {
    const { communicators, ranks } = this.run.definitions;
    const last = this.lastCommunicator(ending);
    const communicator = last >= 0 ? last : communicators.findIndex((one) => one.ranks.length === ranks);
    const hasSmaller = communicators.some((one) => one.ranks.length > 1 && one.ranks.length < ranks);
    return { ranks: this.notIn(ending, communicator), isInferred: hasSmaller };
  }

  /** The communicator of the latest collective at the blocked call's call path, or -1. */
  private lastCommunicator({ location, call }: Ending): number {
    const { calls, collectives } = this.communication;
    for (let row = collectives.end[location] - 1; row >= collectives.first[location]; row--) {
      if (calls.callPath.get(collectives.call.get(row)) === calls.callPath.get(call)) {
        return collectives.communicator.get(row);
      }
    }
    return -1;
  }

  /** The members, of all ranks for a communicator of -1, that have neither entered this collective nor passed it. */
  private notIn(ending: Ending, communicator: number): readonly number[] {
    const { calls, init, finalize } = this.communication;
    const { callTree, definitions } = this.run;
    const regionOf = ({ call }: Ending): number => (call < 0 ? -1 : callTree.region[calls.callPath.get(call)]);
    const countOf = (rank: number): number => (communicator >= 0 && this.completed.get(communicator)?.get(rank)) || 0;
    const name = `${communicator} ${regionOf(ending)} ${countOf(ending.rank)}`;
    let absent = this.absent.get(name);
    if (!absent) {
      const entered = [init, finalize].find((rows) => rows[ending.rank] === ending.call);
      const hasCome = (rank: number): boolean =>
        entered
          ? entered[rank] >= 0
          : countOf(rank) + Number(regionOf(this.endings[rank]) === regionOf(ending)) > countOf(ending.rank);
      const { ranks = this.endings.keys(), remoteRanks = [] } = definitions.communicators[communicator] ?? {};
      absent = sorted([...ranks, ...remoteRanks].filter((rank) => rank >= 0 && !hasCome(rank)));
      this.absent.set(name, absent);
    }
    return absent;
  }
}

function sorted(ranks: Iterable<number>): number[] {
  return [...ranks].sort((a, b) => a - b);
}

/** The peer of the earlier operation at `callPath` whose own past is most like the present; -1 if there is none. */
function likelyPeer({ callPaths, peers }: History, callPath: number): number {
  const now = callPaths.length;
  let [peer, longest] = [-1, -1];
  for (let at = now - 1; at >= 0 && longest < CONTEXT; at--) {
    if (callPaths[at] !== callPath || peers[at] < 0) continue;
    let same = 0;
    const agrees = (back: number): boolean =>
      peers[at - back] === peers[now - back] && callPaths[at - back] === callPaths[now - back];
    while (same < Math.min(at, CONTEXT) && agrees(same + 1)) same++;
    if (same > longest) [peer, longest] = [peers[at], same];
  }
  return peer;
}

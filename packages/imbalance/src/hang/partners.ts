import { CallKind, type Communication, type Run } from "@rankscope/core";
import { Absentees } from "./absentees.js";
import type { Ending, Partners } from "./endings.js";

/** A message that was sent to a blocked rank and never received. */
export interface Unreceived {
  readonly from: number;
  readonly to: number;
  readonly tag: number;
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
  /** By receiver. */
  private readonly unreceived = new Map<number, Unreceived[]>();
  private readonly absentees: Absentees;

  constructor(
    run: Run,
    private readonly communication: Communication,
    private readonly endings: readonly Ending[],
  ) {
    this.absentees = new Absentees(run, communication, endings);
    const { sends, rankOf } = communication;
    for (const [location, rank] of rankOf.entries()) {
      for (let row = sends.first[location]; row < sends.end[location]; row++) {
        const peer = sends.peer.get(row);
        if (peer < 0 || sends.receive.get(row) >= 0 || endings[peer].state !== "blocked") continue;
        const send = { from: rank, to: peer, tag: sends.tag.get(row) };
        this.unreceived.get(peer)?.push(send) ?? this.unreceived.set(peer, [send]);
      }
    }
  }

  partnersOf(ending: Ending): Partners {
    const partners = this.byKind(ending);
    const isPair = partners.ranks.length === 0 && partners.isInferred && this.endings.length === 2;
    return isPair ? { ranks: [1 - ending.rank], isInferred: true } : partners;
  }

  /**
   * A message that a blocked receive did not take, which hints at a wrong tag or source. A Waitall records nothing until
   * it returns, so there only a tag that the rank has never received before counts.
   */
  strayMessage({ rank, location, call }: Ending): Unreceived | undefined {
    const { calls, receives } = this.communication;
    const waiting = this.unreceived.get(rank);
    const kind = calls.kind.get(call);
    if (!waiting || kind === CallKind.Recv || kind === CallKind.Probe) return waiting?.[0];
    if (kind !== CallKind.Wait && kind !== CallKind.Sendrecv) return undefined;
    const tags = new Set<number>();
    let isLastTagNew = true;
    for (let row = receives.first[location]; row < receives.end[location]; row++) {
      if (receives.peer.get(row) < 0) continue;
      isLastTagNew = !tags.has(receives.tag.get(row));
      tags.add(receives.tag.get(row));
    }
    // Where tags count the steps, a new one means nothing.
    return isLastTagNew ? undefined : waiting.find(({ tag }) => !tags.has(tag));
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
        return this.absentees.ofInitOrFinalize(ending);
      case CallKind.Collective:
      case CallKind.CommunicatorCreation:
        return this.absentees.ofCollective(ending, ending.call);
      default:
        // Such as MPI_File_write_all or MPI_Win_fence.
        return this.absentees.lastCommunicator(ending.location, ending.call) < 0
          ? UNKNOWN
          : this.absentees.ofCollective(ending, ending.call);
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
    const sent = new Set(this.unreceived.get(rank)?.map((send) => send.from));
    const known = sources.filter((source) => source >= 0);
    const silent = known.filter((source) => !sent.has(source));
    return { ranks: sorted(silent.length > 0 ? silent : known), isInferred: true };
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
    const [collective] = this.absentees.openCollectives(ending.location);
    if (collective !== undefined) return { ...this.absentees.ofCollective(ending, collective), isInferred: true };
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
}

function sorted(ranks: Iterable<number>): number[] {
  return [...new Set(ranks)].sort((a, b) => a - b);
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

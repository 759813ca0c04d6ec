import {
  CallKind,
  CollectiveOp,
  type Communication,
  createTable,
  firstLocations,
  RowWriter,
  type Run,
} from "@rankscope/core";
import { collectiveOf } from "../network/collectives.js";
import { CallOrder } from "../replay/call-order.js";
import { byCallPath, hasCallsOf } from "../replay/call-paths.js";
import { Dependence } from "../replay/dependence.js";
import { Meetings } from "../replay/meetings.js";
import type { Members } from "../replay/members.js";
import { eachProbe } from "../replay/message-rules.js";
import { Access, type OneSided } from "../replay/one-sided.js";
import type { Span } from "../replay/span.js";
import { type Changes, lastOfExchange } from "../what-if/changes.js";
import { type CollectiveFacts, ownBytes } from "./collective-table.js";
import type { Protocols } from "./protocols.js";
import { Action, AWAITED, Protocol, type Script, STEPS } from "./script.js";

const COMPLETING = /^p?mpi_win_(fence|unlock|flush|complete|free)/i;

export interface Sources {
  readonly run: Run;
  readonly communication: Communication;
  readonly members: Members;
  readonly collectives: CollectiveFacts;
  readonly span: Span;
  readonly protocols: Protocols;
  readonly oneSided: OneSided | null;
}

class Compiler {
  readonly firstMessage: Int32Array;
  readonly meetings: Meetings;
  private readonly entries = new CallOrder();
  private readonly writer = new RowWriter(STEPS);
  private readonly lastCalls = new Map<number, number>();
  private readonly hasProbes: boolean;
  /** By call path. */
  private readonly completesAccesses: Uint8Array;
  private share = 0;

  constructor(
    private readonly sources: Sources,
    private readonly deferred: Changes["deferred"],
  ) {
    const { run, communication, span } = sources;
    const { calls, sends } = communication;
    this.meetings = new Meetings(communication, firstLocations(run.definitions), 0, sources.oneSided?.handovers);
    this.completesAccesses = byCallPath(run, 0, ({ name }) => Number(COMPLETING.test(name)));
    this.hasProbes = hasCallsOf(run, CallKind.Probe);
    for (const call of span.lastCalls) this.lastCalls.set(calls.locationOf(call), call);
    this.firstMessage = new Int32Array(sends.first.length + 1);
    for (const [location, first] of sends.first.entries()) {
      this.firstMessage[location + 1] = this.firstMessage[location] + sends.end[location] - first;
    }
  }

  compile(location: number): ReturnType<RowWriter<typeof STEPS>["take"]> {
    const { entries } = this;
    const { communication } = this.sources;
    const { calls, shares } = communication;
    const lastCall = this.lastCalls.get(location);
    if (lastCall !== undefined) entries.add(lastCall, Action.Mark, 0);
    // A lock is released, and a fence entered, once the location's own data is through.
    if (this.sources.oneSided) this.addAccesses(location, this.sources.oneSided);
    const firstMeeting = entries.length;
    this.meetings.addTo(entries, location);
    for (let at = firstMeeting; at < entries.length; at++) {
      entries.kind[at] = entries.kind[at] === Dependence.Arrive ? Action.Arrive : Action.Join;
    }
    // Within a call, everything is started before anything is waited for.
    this.addStarts(location);
    this.addCollectives(location);
    this.addWaits(location);
    if (this.hasProbes) eachProbe(communication, location, (probe, send) => entries.add(probe, Action.Probe, send));

    this.share = shares.first[location];
    const order = entries.take(calls.first[location], calls.end[location]);
    for (let index = 0; index < order.length; index++) {
      const entry = order[index];
      this.write(location, entries.call[entry], entries.kind[entry], entries.value[entry]);
    }
    return this.writer.take();
  }

  private addAccesses(location: number, { accesses }: OneSided): void {
    const { calls } = this.sources.communication;
    const first = calls.first[location];
    let isOpen = false;
    for (let call = first, row = accesses.first[location]; call < calls.end[location]; call++) {
      for (; row < accesses.end[location] && first + accesses.call.get(row) === call; row++) {
        const access = accesses.access.get(row);
        if (access === Access.Lock) continue;
        this.entries.add(call, access === Access.Put ? Action.Put : Action.Get, row);
        isOpen = true;
      }
      if (!isOpen || this.completesAccesses[calls.callPath.get(call)] === 0) continue;
      this.entries.add(call, Action.AwaitAccesses, 0);
      isOpen = false;
    }
  }

  private addStarts(location: number): void {
    const { entries, sources } = this;
    const { sends, receives } = sources.communication;
    for (let row = receives.first[location]; row < receives.end[location]; row++) {
      const send = receives.send.get(row);
      if (send >= 0 && sources.protocols.of(send) !== Protocol.Eager)
        entries.add(receives.call.get(row), Action.Post, send);
    }
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      if (sends.receive.get(row) < 0) continue;
      const protocol = sources.protocols.of(row);
      const awaited = protocol !== Protocol.Eager && sends.completeCall.get(row) >= 0 ? AWAITED : 0;
      entries.add(sends.call.get(row), Action.Send + protocol + awaited, row);
    }
  }

  private addWaits(location: number): void {
    const { entries } = this;
    const { sends, receives } = this.sources.communication;
    for (let at = 0, starts = entries.length; at < starts; at++) {
      if (entries.kind[at] < Action.Send + AWAITED) continue;
      entries.add(
        lastOfExchange(this.deferred, sends.completeCall.get(entries.value[at])),
        Action.AwaitSend,
        entries.value[at],
      );
    }
    for (let row = receives.first[location]; row < receives.end[location]; row++) {
      const send = receives.send.get(row);
      if (send >= 0)
        entries.add(lastOfExchange(this.deferred, receives.completeCall.get(row)), Action.AwaitReceive, send);
    }
  }

  private addCollectives(location: number): void {
    const { collectives: facts, communication } = this.sources;
    const { calls, collectives } = communication;
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const instance = collectives.instance.get(row);
      if (instance < 0 || facts.communicator[instance] < 0) continue;
      const call = collectives.call.get(row);
      // File calls, fences and the making of communicators count as barriers, if they acted as such.
      const isOptional =
        collectiveOf(facts.operation[instance]) === "barrier" && calls.kind.get(call) !== CallKind.Collective;
      if (isOptional && facts.firstLeave[instance] < facts.lastEnter[instance]) continue;
      this.entries.add(call, Action.Start, row);
      const completeCall = collectives.completeCall.get(row);
      if (completeCall >= 0) this.entries.add(completeCall, Action.AwaitCollective, row);
    }
  }

  /** `value` is a join, or a row of sends, collectives or accesses. */
  private write(location: number, call: number, action: number, value: number): void {
    const { communication, members, collectives: facts, oneSided } = this.sources;
    const { sends, collectives, shares, rankOf } = communication;
    if (action <= Action.Join || action === Action.AwaitAccesses) this.add(call, action, value, 0, 0);
    else if (oneSided && (action === Action.Put || action === Action.Get)) {
      this.add(call, action, 0, oneSided.accesses.peer.get(value), oneSided.accesses.bytes.get(value));
    } else if (action === Action.Start || action === Action.AwaitCollective) {
      const instance = collectives.instance.get(value);
      const communicator = facts.communicator[instance];
      const index = members.indexOf(communicator, rankOf[location]);
      const operation = facts.operation[instance];
      const isUneven = operation === CollectiveOp.Gatherv || collectiveOf(operation) === "alltoall";
      const bytes = isUneven
        ? ownBytes(communication, value, rankOf[location], facts.ranksOf[communicator].length)
        : facts.bytes[instance];
      for (
        ;
        action === Action.Start && this.share < shares.end[location] && shares.call.get(this.share) <= call;
        this.share++
      ) {
        if (
          shares.call.get(this.share) < call ||
          operation === CollectiveOp.Alltoall ||
          collectiveOf(operation) === "barrier"
        )
          continue;
        this.add(call, Action.Share, 0, shares.peer.get(this.share), shares.bytes.get(this.share));
      }
      this.add(call, action, instance, index, bytes || 0);
    } else {
      const sender = sends.locationOf(value);
      const message = this.firstMessage[sender] + value - sends.first[sender];
      if (action < Action.Send) this.add(call, action, message, 0, 0);
      else this.add(call, action, message, sends.peer.get(value), sends.bytes.get(value));
    }
  }

  private add(call: number, action: number, id: number, peer: number, bytes: number): void {
    const at = this.writer.add();
    const { last } = this.writer;
    last.call[at] = call;
    last.action[at] = action;
    last.id[at] = id;
    last.peer[at] = peer;
    last.bytes[at] = bytes;
  }
}

export function compileScript(sources: Sources, deferred?: Changes["deferred"]): Script {
  const { run, communication } = sources;
  const { communicator, operation, root, bytes, ranksOf } = sources.collectives;
  const compiler = new Compiler(sources, deferred);
  const steps = createTable(run.host.store, STEPS);
  for (const location of communication.rankOf.keys()) steps.append(compiler.compile(location).blocks);
  compiler.meetings.release();
  return {
    steps,
    ticksPerSecond: run.ticksPerSecond,
    rankOf: communication.rankOf,
    firstMessage: compiler.firstMessage,
    joinSizes: compiler.meetings.sizes,
    collectives: { communicator, operation, root, bytes, ranksOf },
  };
}

import { CallKind, CollectiveOp, type Communication, RowWriter, type Run } from "@rankscope/core";
import { Access, createTable, firstSegment } from "@rankscope/core/internal";
import type { Members } from "@rankscope/engine";
import { byCallPath, Dependence, INFERRED, Pattern, patternFlags } from "@rankscope/engine";
import { collectiveOf } from "../network/collectives.js";
import type { Graph } from "../replay/dependence.js";
import type { Span } from "../replay/span.js";
import { type Changes, lastOfExchange } from "../what-if/changes.js";
import { Action, AWAITED, Protocol } from "./actions.js";
import { CallOrder } from "./call-order.js";
import { type CollectiveFacts, ownBytes } from "./collective-table.js";
import type { Protocols } from "./protocols.js";
import { type Script, STEPS } from "./script.js";

const PROBE = Pattern["late-sender-probe"];
const IS_HANDOVER = patternFlags(["wait-at-lock", "late-target", "wait-at-epoch"]);
const COMPLETING = /^p?mpi_win_(fence|unlock|flush|complete|free)/i;

export interface Sources {
  readonly run: Run;
  readonly communication: Communication;
  readonly members: Members;
  readonly collectives: CollectiveFacts;
  readonly span: Span;
  readonly protocols: Protocols;
  readonly dependences: Graph;
}

class Compiler {
  readonly firstMessage: Int32Array;
  private readonly entries = new CallOrder();
  private readonly writer: RowWriter<typeof STEPS>;
  private readonly lastCalls = new Map<number, number>();
  /** By call path. */
  private readonly completesAccesses: Uint8Array;
  private share = 0;

  constructor(
    private readonly sources: Sources,
    private readonly deferred: Changes["deferred"],
  ) {
    const { run, communication, span } = sources;
    const { calls, sends } = communication;
    this.writer = new RowWriter(STEPS);
    this.completesAccesses = byCallPath(run, 0, ({ name }) => Number(COMPLETING.test(name)));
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
    this.addAccesses(location);
    this.addMeetingsAndProbes(location);
    // Within a call, everything is started before anything is waited for.
    this.addStarts(location);
    this.addCollectives(location);
    this.addWaits(location);

    this.share = shares.first[location];
    const order = entries.take(calls.first[location], calls.end[location]);
    for (let index = 0; index < order.length; index++) {
      const entry = order[index];
      this.write(location, entries.call[entry], entries.kind[entry], entries.value[entry]);
    }
    return this.writer.take();
  }

  /** The rows of the dependence table that have no record of their own to be simulated by. */
  private addMeetingsAndProbes(location: number): void {
    const { rows, firstMeeting } = this.sources.dependences;
    for (let row = rows.first[location]; row < rows.end[location]; row++) {
      const kind = rows.kind.get(row) & ~INFERRED;
      const on = rows.on.get(row);
      if (rows.pattern.get(row) === PROBE)
        this.entries.add(rows.call.get(row), Action.Probe, this.sendTo(location, on));
      else if ((kind === Dependence.Arrive || kind === Dependence.Join) && on >= firstMeeting)
        this.entries.add(
          rows.call.get(row),
          kind === Dependence.Arrive
            ? Action.Arrive
            : IS_HANDOVER[rows.pattern.get(row)]
              ? Action.Handover
              : Action.Join,
          on - firstMeeting,
        );
    }
  }

  /** The message that `call` sends to a location. */
  private sendTo(location: number, call: number): number {
    const { calls, sends, receives } = this.sources.communication;
    let send = firstSegment(sends, calls.locationOf(call), call);
    while (sends.receive.get(send) < 0 || receives.locationOf(sends.receive.get(send)) !== location) send++;
    return send;
  }

  private addAccesses(location: number): void {
    const { calls, accesses } = this.sources.communication;
    let row = accesses.first[location];
    if (row === accesses.end[location]) return;
    let isOpen = false;
    for (let call = calls.first[location]; call < calls.end[location]; call++) {
      for (; row < accesses.end[location] && accesses.call.get(row) === call; row++) {
        const access = accesses.access.get(row);
        if (access >= Access.Lock) continue;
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
    const { communication, members, collectives: facts } = this.sources;
    const { sends, collectives, shares, accesses, rankOf } = communication;
    if (action <= Action.Join || action === Action.AwaitAccesses || action === Action.Handover)
      this.add(call, action, value, 0, 0);
    else if (action === Action.Put || action === Action.Get) {
      this.add(call, action, 0, accesses.peer.get(value), accesses.bytes.get(value));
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
  for (const location of communication.rankOf.keys()) steps.append(compiler.compile(location));
  const { joins, firstMeeting } = sources.dependences;
  return {
    steps,
    ticksPerSecond: run.ticksPerSecond,
    rankOf: communication.rankOf,
    firstMessage: compiler.firstMessage,
    joinSizes: joins.sizes.slice(firstMeeting, joins.length),
    collectives: { communicator, operation, root, bytes, ranksOf },
  };
}

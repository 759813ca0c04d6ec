// Who waits for whom in a collective: what MPI requires, or else what the times show. Instance i has the join i.
import { CallKind } from "../../../core/src/model/kinds";
import { ROW_MASK } from "../../../core/src/store/page-format";
import { Family, Group, InstanceFlag } from "../../src/dependence/collective-kinds";
import { Dependence, INFERRED, NO_PATTERN } from "../../src/dependence/kinds";
import { addEarlyLeaver, addLateMember, addScan, copyEntries } from "../host";
import { arrayOf, integerOf, Lookup } from "../tables/arrays";
import { numberOf } from "../tables/host";
import { List, Values } from "../values";
import { Entries, HostEntry, Source } from "./entries";
import { Calls, Collectives } from "./tables";

@unmanaged
export class CollectiveRules {
  /** By operation, and by communicator. */
  private readonly families: Values<u8> = arrayOf<u8>("families");
  private readonly groups: Values<u8> = arrayOf<u8>("groups");
  private readonly groupCount: i32 = integerOf("groupCount");
  /** By instance: its pattern and flags, and the last of the members that others wait for, with when it came. */
  private readonly traits: Lookup<i32> = new Lookup<i32>("instanceTraits");
  private readonly awaitedCall: Lookup<i32> = new Lookup<i32>("awaitedCall");
  private readonly awaitedTime: Lookup<f64> = new Lookup<f64>("awaitedTime");
  private readonly shortestWait: f64 = numberOf("shortestWait");
  private readonly barrier: i32 = integerOf("wait-at-barrier");
  private readonly lastClassic: i32 = integerOf("early-scan");
  private readonly nonBlocking: i32 = integerOf("wait-at-nonblocking-collective");
  private readonly ofFiles: i32 = integerOf("wait-at-file-collective");
  private readonly fence: i32 = integerOf("wait-at-fence");
  private readonly fromHost: List<HostEntry> = new List<HostEntry>();

  constructor(
    private readonly entries: Entries,
    private readonly calls: Calls,
    private readonly rows: Collectives,
  ) {}

  /** Takes the rows of one block that were started before `endCall`, and says whether it has met a later one. */
  add(rank: i32, endCall: i32): bool {
    const rows = this.rows;
    const first = rows.seek(rows.next);
    let end = first;
    while (end < rows.rows && rows.call[end] < endCall) end++;
    if (end === first) return true;
    this.traits.gather(rows.instance, first, end);
    this.awaitedCall.gather(rows.instance, first, end);
    this.awaitedTime.gather(rows.instance, first, end);
    for (let at = first; at < end; at++, rows.next++) {
      const communicator = rows.communicator[at];
      if (rows.completeCall[at] < 0 || communicator < 0 || communicator >= this.groupCount) continue;
      const family = i32(this.families[rows.operation[at]]);
      const isRoot = rows.root[at] === rank;
      if (rows.instance[at] < 0)
        this.say(at, i32(this.groups[communicator]) === Group.Alone ? Dependence.None : Dependence.Unknown);
      else if (family === Family.Broadcast) this.addBroadcast(at, isRoot);
      else if (family === Family.Scan) this.take(addScan(rows.next, this.patternOf(at)));
      else {
        const mayWait = family !== Family.Reduce || isRoot;
        this.addJoin(at, family, mayWait);
        if (!mayWait) this.addIfHeld(at, -Infinity);
      }
    }
    return end < rows.rows;
  }

  /** What a member's waiting is called. A file call or a fence is recorded as a barrier. */
  @inline private patternOf(at: i32): i32 {
    const pattern = this.traits.values[at] & NO_PATTERN;
    if (pattern === NO_PATTERN) return pattern;
    if (this.rows.call[at] !== this.rows.completeCall[at]) return this.nonBlocking;
    if (pattern !== this.barrier && pattern <= this.lastClassic) return pattern;
    const kind = this.kindOf(at);
    if (kind === CallKind.File) return this.ofFiles;
    return kind === CallKind.OneSided ? this.fence : pattern;
  }

  @inline private kindOf(at: i32): i32 {
    return this.calls.kind[this.rows.call[at] & ROW_MASK];
  }

  private addBroadcast(at: i32, isRoot: bool): void {
    const root = this.awaitedCall.values[at];
    const time = this.awaitedTime.values[at];
    const isReceiver = root >= 0 && !isRoot;
    if (isReceiver && this.rows.received[at] > 0) this.addWait(at, Dependence.Call, root, this.patternOf(at));
    else if (isReceiver && time <= this.rows.finish[at]) this.addWait(at, Dependence.Call | INFERRED, root, NO_PATTERN);
    else this.say(at, Dependence.None);
    this.addIfHeld(at, time);
  }

  @inline private addJoin(at: i32, family: i32, mayWait: bool): void {
    const rows = this.rows;
    const instance = rows.instance[at];
    const isBySenders = (this.traits.values[at] & InstanceFlag.BySenders) !== 0;
    const isChained = (this.traits.values[at] & InstanceFlag.Chained) !== 0;
    const arrives = !isBySenders || rows.sent[at] > 0;
    const receives = rows.received[at] > 0;
    const pattern = this.patternOf(at);
    const isRequired =
      (family === Family.Barrier || (family === Family.NeedsAll && receives)) &&
      i32(this.groups[rows.communicator[at]]) !== Group.Inter &&
      rows.call[at] === rows.completeCall[at] &&
      this.kindOf(at) === CallKind.Collective;
    if (arrives && !isRequired)
      this.entries.add(Source.Collectives, rows.call[at], Dependence.Arrive, instance, NO_PATTERN, 0);
    if (isChained) this.take(addEarlyLeaver(rows.next, isRequired ? NO_PATTERN : pattern));
    if (isRequired) this.addWait(at, arrives ? Dependence.Meet : Dependence.Join, instance, pattern);
    else if (isChained || !mayWait || (isBySenders && !receives)) this.say(at, Dependence.None);
    else if (rows.finish[at] >= this.awaitedTime.values[at])
      this.addWait(at, Dependence.Join | INFERRED, instance, pattern);
    // It needed the last sender and seems to have left before that came, so the clocks are off.
    else this.addWait(at, Dependence.Observed, this.awaitedCall.values[at], pattern);
  }

  /** For a member that had the partners which it needs by the time `ready`. Few stay long enough to ask the host. */
  private addIfHeld(at: i32, ready: f64): void {
    if (this.rows.finish[at] - max(ready, this.rows.begin[at]) > this.shortestWait)
      this.take(addLateMember(this.rows.next, ready));
  }

  /** A member waits no longer than it is in the collective. */
  private addWait(at: i32, kind: i32, on: i32, pattern: i32): void {
    const until = min(this.awaitedTime.values[at], this.rows.finish[at]);
    this.entries.add(Source.Collectives, this.rows.completeCall[at], kind, on, pattern, until);
  }

  private say(at: i32, kind: i32): void {
    this.entries.add(Source.Collectives, this.rows.completeCall[at], kind, 0, NO_PATTERN, 0);
  }

  /** Takes the entries that the host has just made. */
  private take(count: i32): void {
    if (count === 0) return;
    const list = this.fromHost;
    list.length = 0;
    list.reserve(count);
    list.length = count;
    copyEntries(changetype<usize>(list.all));
    this.entries.addAll(Source.Collectives, list);
  }
}

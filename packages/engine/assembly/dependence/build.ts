// Writes the dependence table for a band of ranks, from its rules and the entries of the host's rarer ones.
import { BLOCK_ROWS, BLOCK_SHIFT } from "../../../core/src/store/page-format";
import { Dependence } from "../../src/dependence/kinds";
import { arrayOf, listOf } from "../tables/arrays";
import { CollectiveRules } from "./collectives";
import { Entries, HostEntry, Source } from "./entries";
import { MessageRules } from "./messages";
import { Calls, Collectives, DependenceRows, Messages, Sends } from "./tables";

@unmanaged
class Builder {
  private readonly calls: Calls = new Calls("calls");
  private readonly receives: Messages = new Messages("receives");
  private readonly sends: Sends = new Sends("sends");
  private readonly rows: DependenceRows = new DependenceRows("rows");
  private readonly collectives: Collectives = new Collectives("collectives");
  private readonly entries!: Entries;
  private readonly rules!: MessageRules;
  private readonly collectiveRules!: CollectiveRules;

  constructor(firstLocation: i32, endLocation: i32) {
    const firstBlock = this.calls.first(firstLocation) >> BLOCK_SHIFT;
    this.entries = new Entries(firstBlock, (this.calls.end(endLocation - 1) >> BLOCK_SHIFT) + 1 - firstBlock);
    this.rules = new MessageRules(this.entries, this.calls);
    this.collectiveRules = new CollectiveRules(this.entries, this.calls, this.collectives);
    this.entries.addAll(Source.Meetings, listOf<HostEntry>("meetings"));
    this.entries.addAll(Source.Probes, listOf<HostEntry>("probes"));
  }

  /** Goes through a location's calls. It `adds` the entries of what they start, or `writes` their rows, or both. */
  sweep(location: i32, rank: i32, adds: bool, writes: bool): void {
    const entries = this.entries;
    const receives = this.receives;
    const sends = this.sends;
    const collectives = this.collectives;
    receives.moveTo(location);
    sends.moveTo(location);
    collectives.moveTo(location);
    for (let block = this.calls.first(location), end = this.calls.end(location); block < end; block += BLOCK_ROWS) {
      const endCall = block + BLOCK_ROWS;
      this.calls.seek(block);
      entries.block = writes ? block >> BLOCK_SHIFT : -1;
      entries.resume(Source.Meetings);
      entries.resume(Source.Collectives);
      while (adds && collectives.next < collectives.last && !this.collectiveRules.add(rank, endCall));
      entries.resume(Source.Receives);
      while (adds && receives.next < receives.last && !this.rules.addReceives(receives, endCall));
      entries.resume(Source.Sends);
      while (adds && sends.next < sends.last && !this.rules.addSends(sends, endCall));
      entries.resume(Source.Probes);
      if (writes) this.writeBlock();
    }
    if (writes) this.rows.end();
  }

  private writeBlock(): void {
    const entries = this.entries;
    const rows = this.rows;
    for (let at = 0, calls = this.calls.rows; at < calls; at++) {
      const first = entries.take(at);
      for (let entry = first; entry; ) {
        if (entry.isSend) this.rules.judgeSend(entry, at);
        // That a call waits for nothing is said only if nothing was said before.
        if (entry === first || i32(entry.kind) !== Dependence.None) {
          const row = rows.add();
          rows.call[row] = entry.call;
          rows.on[row] = entry.on;
          rows.until[row] = entry.until;
          rows.kind[row] = entry.kind;
          rows.pattern[row] = entry.pattern;
        }
        const next = entry.next;
        entries.release(entry);
        entry = next;
      }
    }
  }
}

export function buildDependences(firstLocation: i32, endLocation: i32): void {
  const rankOf = arrayOf<i32>("rankOf");
  const builder = new Builder(firstLocation, endLocation);
  for (let first = firstLocation, end = first; first < endLocation; first = end) {
    while (end < endLocation && rankOf[end] === rankOf[first]) end++;
    // One thread may complete what another started, at any time, so all of them add before any writes.
    const isAlone = end - first === 1;
    for (let location = first; location < end; location++) builder.sweep(location, rankOf[first], true, isAlone);
    for (let location = first; location < end && !isAlone; location++)
      builder.sweep(location, rankOf[first], false, true);
  }
}

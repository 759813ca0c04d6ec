// Finds where the two locations of each wait last synchronised. For threads that is their last meeting. For ranks it is
// the later of their last collective, or else MPI_Init, and the last wait of either for the other.
import { Reader, search } from "../../../engine/assembly/tables/reader";
import { Values } from "../../../engine/assembly/values";
import { Trait } from "../../src/pattern-traits";
import { ByCall } from "./by-call";
import { Collectives } from "./collectives";
import { Pairs } from "./pairs";
import { Slab } from "./slab";
import { Tie, Wait } from "./wait";

@unmanaged
class Meetings extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");

  @inline keyAt(at: i32): f64 {
    return this.call[at];
  }
}

function markMeetings(slab: Slab, meetings: Meetings, byCall: ByCall, location: i32, share: f64): void {
  const part = slab.parts[location];
  const end = meetings.end(location);
  if (end === meetings.first(location)) return;
  const latest = byCall.between(part.firstCall, part.lastCall);
  let row = max(meetings.first(location), search(meetings, location, part.firstCall, share) - 1);
  for (let call = part.firstCall, mark = -1; call <= part.lastCall; call++) {
    while (row < end && meetings.call[meetings.seek(row)] < call) mark = meetings.call[meetings.seek(row++)];
    latest[call] = mark;
  }
  for (let at = part.firstEnd; at < part.endEnd; at++) {
    const own = slab.ends[at];
    if (!(Wait.of(own).traits & Trait.Thread)) continue;
    own.mark = latest[own.call];
    Wait.of(own).tie = u8(Tie.Meeting);
  }
}

/** Keeps those of some waits whose marks may lie further back, and returns how many. */
function keepOpen(waits: Values<Wait>, from: i32, to: i32, into: i32, collectives: Collectives, pairs: Pairs): i32 {
  let kept = into;
  for (let at = from; at < to; at++) {
    const wait = waits[at];
    if (wait.traits & Trait.Thread) continue;
    const hasAllCollectives = collectives.isSettled(wait);
    if (!pairs.isSettled(wait) || !hasAllCollectives) waits[kept++] = wait;
    else if (!wait.hasCollective) collectives.offerInit(wait);
  }
  return kept;
}

/** Optimised code is swapped in only between calls. */
const WAITS_IN_A_CALL: i32 = 1024;

/** Returns when the slab's last collective of all ranks was complete. */
export function findMarks(slab: Slab, byCall: ByCall): f64 {
  const collectives = new Collectives(slab, byCall);
  const pairs = new Pairs(slab);
  const meetings = new Meetings("teamSyncs");
  const calls = new Reader("calls");
  for (let location = 0; location < slab.locations; location++) {
    const part = slab.parts[location];
    if (part.firstEnd === part.endEnd) continue;
    const share = calls.shareOf(location, part.firstCall);
    collectives.follow(location, share);
    markMeetings(slab, meetings, byCall, location, share);
  }
  const waits = Values.of<Wait>(slab.length);
  for (let at = 0; at < slab.length; at++) waits[at] = slab.at(at);
  for (let round = 0, open = slab.length; open > 0; round++) {
    for (let location = 0; location < slab.locations; location++) {
      pairs.lookBack(location, round);
      collectives.lookBack(location, round);
    }
    let kept = 0;
    for (let at = 0; at < open; at += WAITS_IN_A_CALL)
      kept = keepOpen(waits, at, min(open, at + WAITS_IN_A_CALL), kept, collectives, pairs);
    open = kept;
  }
  return collectives.lastOfAll;
}

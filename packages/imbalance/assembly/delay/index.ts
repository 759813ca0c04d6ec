// The kernel of the delay costs. Each step goes along one location after the other, so that it reads tables in order.
import { integerOf, keepList, listOf } from "../../../engine/assembly/tables/arrays";
import { List } from "../../../engine/assembly/values";
import { ByCall } from "./by-call";
import { Charges } from "./charges";
import { History } from "./history";
import { Log } from "./log";
import { findMarks } from "./marks";
import { Carried, Rates } from "./rates";
import { Sharer } from "./shares";
import { Slab } from "./slab";
import { Walk } from "./walk";

let serverTicks: f64 = 0;

function settle(log: Log, inherited: List<Carried>): void {
  const rates = new Rates(log);
  for (let at = 0; at < inherited.length; at++) {
    const carried = inherited[at];
    rates.add(carried.location, carried.row, carried.ofRanks, carried.ofThreads);
  }
  rates.passOn();
  const charges = new Charges(log, rates.rates);
  for (let location = 0; location < log.stretches.length; location++) charges.chargeLocation(location);
  charges.toHost();
  keepList("carried", rates.carried);
}

/**
 * Shares the waits that are due from one time up to another among their causes. No cost passes a collective of all ranks,
 * so those before the last are charged at once. The others go to the host, as the slab's tail. Returns whether that is
 * all of the slab, and so passes cost on in its turn.
 */
export function sweepSlab(from: f64, to: f64): bool {
  const slab = new Slab(from, to);
  slab.load();
  const byCall = new ByCall();
  const lastOfAll = findMarks(slab, byCall);
  const history = new History(slab.length);
  const walk = new Walk(slab, history, byCall);
  for (let location = 0; location < slab.locations; location++) walk.record(location);

  let cut = integerOf("onlyMainThreadsWait") === 1 ? lastOfAll : -Infinity;
  if (to === Infinity) cut = Infinity;
  const isOpen = !(cut > from);
  const head = new Log();
  const tail = new Log();
  (isOpen ? tail : head).waits.reserve(slab.length);
  (isOpen ? tail : head).shares.reserve(6 * slab.length);
  const sharer = new Sharer(slab, history);
  for (let location = 0; location < slab.locations; location++) {
    const row = sharer.share(location, slab.parts[location].firstRow, isOpen ? -Infinity : cut, head);
    sharer.share(location, row, Infinity, tail);
  }
  serverTicks = sharer.serverTicks;
  keepList("links", sharer.links);
  tail.toHost();
  settle(head, new List<Carried>());
  return isOpen;
}

/** The ticks that servers waited in the last slab. */
export function waitedByServers(): f64 {
  return serverTicks;
}

/** Charges a tail, with what the slab after it has carried. */
export function settleTail(): void {
  settle(Log.fromHost(), listOf<Carried>("carried"));
}

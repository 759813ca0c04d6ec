// The delay costs of runs with devices: what the sweep needs to reach kernels, and the waits between devices.
import { PATTERNS, RowWriter } from "@rankscope/core";
import { createTable, firstWhere, SEGMENT_ROWS, type Segments, type Store } from "@rankscope/core/internal";
import { WITHIN_RANK } from "@rankscope/engine";
import { MIN_SYMPTOM_SHARE } from "../../pattern-traits.js";
import { Pattern } from "../../patterns.js";
import type { Waiting } from "../../waits/keys.js";
import type { Streams } from "../../waits/streams.js";
import type { DeviceTimes, PathTicks } from "./device-times.js";
import type { Sources } from "./kernel.js";
import type { Charges } from "./sweep.js";

const ON_DEVICE = Pattern["wait-at-device-collective"];

/**
 * The segments, with the time in which a host waits for its own device moved to the kernels that ran meanwhile. A
 * segment takes its ticks from the caller of the next call, so rows that add up to nothing move time between others.
 */
export function withKernels(
  { communication: { calls, rankOf }, segments }: Sources,
  { stalls }: Waiting,
  times: DeviceTimes,
  store: Store,
): Segments {
  const table = createTable(store, SEGMENT_ROWS);
  const writer = new RowWriter(SEGMENT_ROWS);
  const add = (call: number, callPath: number, ticks: number): void => {
    const at = writer.add();
    writer.last.call[at] = call;
    writer.last.callPath[at] = callPath;
    writer.last.ticks[at] = ticks;
  };
  for (const [location, rank] of rankOf.entries()) {
    let row = segments.first[location];
    const copyUpTo = (call: number): void => {
      for (; row < segments.end[location] && segments.call.get(row) <= call; row++)
        add(segments.call.get(row), segments.callPath.get(row), segments.ticks.get(row));
    };
    // The waits of streams are all between devices, and need no segments.
    if (!times.streams.ofRank[rank].includes(location)) {
      for (let stall = stalls.first[location]; stall < stalls.end[location]; stall++) {
        if (stalls.pattern.get(stall) !== WITHIN_RANK) continue;
        const [call, start, ticks] = [stalls.call.get(stall), stalls.start.get(stall), stalls.ticks.get(stall)];
        const next = call + 1 - calls.first[location];
        const kernels = times.kernelsOf(rank, start, start + ticks);
        const total = sumOf(kernels);
        // Kernels on several streams share the time.
        const weight = Math.min(1, ticks / total);
        copyUpTo(next);
        for (const [callPath, spent] of kernels) add(next, callPath, weight * spent);
        add(next, calls.callPath.get(call), -weight * total);
      }
      copyUpTo(Number.POSITIVE_INFINITY);
    }
    table.append(writer.take());
  }
  return table;
}

function sumOf(ticks: PathTicks): number {
  let total = 0;
  for (const own of ticks.values()) total += Math.max(0, own);
  return total;
}

/** Where a charge is filed: its place among a location's filings, and how many those are. */
export interface Filing {
  readonly count: number;
  of(waitingRank: number, lateRank: number, time: number): number;
}

/** Charges the waiting of communication kernels, latest first, so that each passes its cost on to earlier ones. */
export function chargeDeviceWaits(
  { communication: { calls, rankOf }, waits, scope }: Sources,
  times: DeviceTimes,
  filings: Filing,
  { charges, symptoms }: Charges,
): void {
  const { streams } = times;
  const endOf = (row: number): number => waits.start.get(row) + waits.ticks.get(row);
  const rows = rowsOf(streams, streams.ofRank.keys(), (stream) => [waits.first[stream], waits.end[stream]]);
  const inherited = new Map<number, number>();
  for (const row of rows.sort((a, b) => endOf(b) - endOf(a) || waits.cause.get(a) - waits.cause.get(b))) {
    const [call, cause, until] = [waits.call.get(row), waits.cause.get(row), endOf(row)];
    const [callPath, other] = [calls.callPath.get(call), calls.locationOf(cause)];
    const [rank, lateRank] = [rankOf[waits.locationOf(row)], rankOf[other]];
    const [selected, passed] = [scope.clip(rank, callPath, waits.start.get(row), until), inherited.get(row) ?? 0];
    if (selected + passed === 0) continue;
    const { extra, unexplained, since } = times.latenessOf(call, cause);
    const held = rowsOf(streams, [lateRank], (stream) => [
      firstWhere(waits.first[stream], waits.end[stream], (at) => endOf(at) > since),
      firstWhere(waits.first[stream], waits.end[stream], (at) => endOf(at) >= until),
    ]);
    const total = held.reduce((sum, at) => sum + waits.ticks.get(at), sumOf(extra) + unexplained);
    if (!(total > 0)) continue;
    const rate = (selected + passed) / total;
    for (const at of held) inherited.set(at, (inherited.get(at) ?? 0) + rate * waits.ticks.get(at));
    const filing = filings.of(rank, lateRank, (since + until) / 2);
    for (const [path, ticks] of extra) {
      if (ticks <= 0) continue;
      const place = charges.at(path, other * filings.count + filing);
      charges.sums[place] += (selected * ticks) / total;
      charges.sums[place + 1] += (passed * ticks) / total;
      if (ticks < total * MIN_SYMPTOM_SHARE) continue;
      const at = symptoms.at(path * filings.count + filing, callPath * PATTERNS.length + ON_DEVICE);
      symptoms.sums[at] += rate * ticks;
      if (rate * ticks > symptoms.sums[at + 1]) symptoms.sums.set([rate * ticks, row], at + 1);
    }
  }
}

function rowsOf(streams: Streams, ranks: Iterable<number>, rangeOf: (stream: number) => [number, number]): number[] {
  return [...ranks]
    .flatMap((rank) => streams.ofRank[rank].map(rangeOf))
    .flatMap(([first, end]) => Array.from({ length: Math.max(0, end - first) }, (_, at) => first + at));
}

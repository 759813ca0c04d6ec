import { COMMUNICATION, type Communication, portable, RowWriter, type Run } from "@rankscope/core";
import { createTable, type Rows, type Task, WAITS } from "@rankscope/core/internal";
import { type Band, bandsOf, buffersOf, DEPENDENCES, NO_PATTERN, runOnTables, WITHIN_RANK } from "@rankscope/engine";
import { addBlindTicks, blockingOf, warnOfBlindTime } from "./blind.js";
import { type Links, WaitFinder } from "./finder.js";
import type { Waiting } from "./keys.js";
import { Streams } from "./streams.js";

interface Setup {
  readonly communication: Communication;
  readonly links: Links;
  readonly blocking: Uint8Array;
}

/** The rows are by location. Only a run with streams has stalls of its own. */
interface Found {
  readonly waits: Rows[];
  readonly stalls: Rows[];
  readonly blindTicks: Float64Array;
}

const SECONDS_PER_CALL = 45e-9;

const task = portable<Task<Setup, Band, Found>>(
  import.meta.url,
  "imbalance/waits",
  async ({ communication, links, blocking }) => {
    const streams = Streams.of(communication);
    const writer = new RowWriter(WAITS);
    const finder = new WaitFinder(communication, links, writer, WITHIN_RANK, streams);
    const all = streams && new WaitFinder(communication, links, writer, NO_PATTERN);
    return async ({ first, end }) => {
      const value: Found = { waits: [], stalls: [], blindTicks: new Float64Array(blocking.length) };
      for (let location = first; location < end; location++) {
        value.waits.push(finder.find(location));
        if (all) value.stalls.push(all.find(location));
        addBlindTicks(communication, links.rows, blocking, location, value.blindTicks);
      }
      return { value, transfer: buffersOf([...value.waits, ...value.stalls]) };
    };
  },
);

export async function findWaiting(run: Run): Promise<Waiting> {
  const [communication, { rows, joins, instances }] = await Promise.all([run.get(COMMUNICATION), run.get(DEPENDENCES)]);
  const blocking = blockingOf(run);
  const [waits, stalls] = [createTable(run.host.store, WAITS), createTable(run.host.store, WAITS)];
  const blindTicks = new Float64Array(blocking.length);
  await runOnTables(run.host, {
    task,
    shared: { communication, links: { rows, lastCalls: joins.lastCalls }, blocking },
    inputs: bandsOf(communication),
    estimatedSeconds: communication.calls.length * SECONDS_PER_CALL,
    onOutput(found) {
      for (const rows of found.waits) waits.append(rows);
      for (const rows of found.stalls) stalls.append(rows);
      for (const [callPath, ticks] of found.blindTicks.entries()) blindTicks[callPath] += ticks;
    },
  });
  warnOfBlindTime(run, blindTicks, communication.end - communication.start);
  const streams = Streams.of(communication);
  return { waits, stalls: streams ? stalls : waits, streams, times: instances, blindTicks };
}

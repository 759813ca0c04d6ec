import { CallKind, COMMUNICATION, RowWriter, type Run } from "@rankscope/core";
import { callKindOf, createTable, firstLocations } from "@rankscope/core/internal";
import { byCallPath, hasCallsOf } from "../call-paths.js";
import { CollectiveRules } from "./collectives.js";
import { DeviceRules } from "./devices.js";
import { Entries } from "./entries.js";
import { InstanceTimes } from "./instances.js";
import { Joins } from "./joins.js";
import { Locks } from "./locks.js";
import { Meetings } from "./meetings.js";
import { addFoundPolls, addProbes, addReceives, addSends } from "./messages.js";
import { DEPENDENCE_ROWS } from "./rows.js";
import type { Dependences } from "./table.js";

/** Applies every rule, a rank at a time, because one thread may complete what another started. */
export async function findDependences(run: Run): Promise<Dependences> {
  const communication = await run.get(COMMUNICATION);
  const { calls } = communication;
  const firstLocation = firstLocations(run.definitions);
  const joins = new Joins();
  const instances = new InstanceTimes(communication);
  const collectives = new CollectiveRules(communication, run.definitions.communicators, instances, joins);
  const firstMeeting = joins.length;
  const meetings = new Meetings(communication, firstLocation, joins);
  const locks = new Locks(communication, joins);
  const hasProbes = hasCallsOf(run, CallKind.Probe);
  const isPollingProbe = byCallPath(run, 0, (region) =>
    Number(callKindOf(region) === CallKind.Test && /probe/i.test(region.name)),
  );
  const hasPollingProbes = isPollingProbe.includes(1);

  const rows = createTable(run.host.store, DEPENDENCE_ROWS);
  const writer = new RowWriter(DEPENDENCE_ROWS);
  const entries = new Entries();
  const devices = new DeviceRules(communication, firstLocation, joins, entries, run.ticksPerSecond);
  for (let rank = 0; rank < run.definitions.ranks; rank++) {
    const [first, end] = [firstLocation[rank], firstLocation[rank + 1]];
    devices.addRank(rank);
    locks.addHandovers(entries, rank);
    meetings.addTo(entries, rank);
    for (let location = first; location < end; location++) {
      collectives.addTo(entries, location);
      addReceives(entries, communication, location);
      addSends(entries, communication, location);
      locks.addRequests(entries, location);
      if (hasProbes) addProbes(entries, communication, location);
      if (hasPollingProbes) addFoundPolls(entries, communication, location, isPollingProbe);
    }
    if (end > first) entries.sort(calls.first[first], calls.end[end - 1]);
    for (let location = first; location < end; location++) {
      entries.write(calls.end[location], writer);
      rows.append(writer.take().blocks);
    }
  }
  return { rows, joins, firstMeeting, instances };
}

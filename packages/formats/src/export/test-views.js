// Plain views of a run, for the tests of trace readers and writers.
import { COMMUNICATION, EventKind, PROFILE, ROOT } from "@rankscope/core";

/** By "location path>to>region": calls and exclusive seconds, to the nanosecond. */
export async function profileOf(run) {
  const { callPaths } = await run.get(PROFILE);
  const rows = {};
  for (let location = 0; location + 1 < callPaths.first.length; location++) {
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
      if (callPaths.id[row] === ROOT) continue;
      const names = run.callTree.names(callPaths.id[row], run.definitions.regions);
      rows[`${location} ${names.join(">")}`] = [
        callPaths.calls[row],
        Number(callPaths.seconds.exclusive[row].toFixed(9)),
      ];
    }
  }
  return rows;
}

/** Every send, with times in seconds from the first event. `received` is null without a matching receive. */
export async function messagesOf(run) {
  const { sends, receives, rankOf, start } = await run.get(COMMUNICATION);
  const seconds = (ticks) => Number(((ticks - start) / run.ticksPerSecond).toFixed(9));
  const messages = [];
  for (const [location, sender] of rankOf.entries()) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const receive = sends.receive.get(row);
      messages.push({
        sender,
        receiver: sends.peer.get(row),
        tag: sends.tag.get(row),
        bytes: sends.bytes.get(row),
        sent: seconds(sends.time.get(row)),
        received: receive < 0 ? null : seconds(receives.time.get(receive)),
      });
    }
  }
  return messages;
}

/** The columns that each kind of event fills. */
const COLUMNS = [
  [/^(Enter|Leave|Team)/, "ref"],
  [/^(Send|Recv|RmaTransfer)$/, "ref", "peer", "tag", "bytes"],
  [/^(Isend|Irecv)$/, "ref", "peer", "tag", "bytes", "request"],
  [/Request|IsendComplete/, "request"],
  [/^CollectiveEnd/, "ref", "peer", "tag", "bytes", "received"],
  [/^CollectiveComplete/, "ref", "peer", "tag", "bytes", "received", "request"],
  [/Share/, "peer", "bytes"],
  [/Fork/, "tag"],
  [/Launch/, "tag", "request"],
  [/Counter/, "ref", "bytes"],
  [/Flush/, "bytes"],
  [/File/, "tag", "bytes"],
  [/^Lock/, "ref", "peer", "tag"],
  [/Unlock/, "ref", "peer"],
];

/** Each location's events, as "time Kind column…". */
export async function eventsOf(run) {
  const kinds = EventKind;
  const locations = [];
  await run.events({
    begin: () => locations.push([]),
    consume(events) {
      for (let at = 0; at < events.length; at++) {
        const kind = kinds[events.kind[at]];
        const [, ...columns] = COLUMNS.find(([pattern]) => pattern.test(kind)) ?? [];
        locations.at(-1).push([events.time[at], kind, ...columns.map((name) => events[name][at])].join(" "));
      }
    },
    end: () => undefined,
  });
  return locations;
}

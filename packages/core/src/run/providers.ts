import { segmentCollector } from "../collectors/segments.js";
import type { Provider } from "../contracts/key.js";
import { InputError } from "../errors.js";
import { COMMUNICATION, EXTENTS, type Extents, PROFILE, SCOPE, SEGMENTS } from "../keys/run.js";
import { matchCommunication } from "../matching/match.js";
import { damageWarnings } from "./damage.js";
import { collectProfile } from "./profile.js";
import type { Run } from "./run.js";
import { resolveScope } from "./scope.js";

async function measureExtents(run: Run): Promise<Extents> {
  const locations = await run.scan();
  const present = locations.filter(({ start }) => !Number.isNaN(start));
  if (present.length === 0) {
    const cause = locations.find(({ damage }) => damage)?.damage ?? `${run.path}: the trace has no events`;
    throw new InputError(`${cause}. Copy the whole result folder, or record the run again.`);
  }
  for (const warning of damageWarnings(locations, run.definitions, run.ticksPerSecond)) run.warn(warning);
  return {
    start: present.reduce((time, { start }) => Math.min(time, start), Number.POSITIVE_INFINITY),
    end: present.reduce((time, { end }) => Math.max(time, end), Number.NEGATIVE_INFINITY),
    events: locations.reduce((count, { records }) => count + records, 0),
    locations,
  };
}

export const scopeProvider: Provider = { key: SCOPE, narrowed: true, compute: resolveScope };

/** What every trace offers. */
export const traceProviders: readonly Provider[] = [
  { key: EXTENTS, compute: measureExtents },
  { key: PROFILE, needs: [EXTENTS], narrowed: true, compute: collectProfile },
  { key: COMMUNICATION, compute: matchCommunication },
  { key: SEGMENTS, compute: async (run) => (await run.collect(segmentCollector, null)).tables.segments },
];

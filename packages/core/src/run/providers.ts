import { segmentCollector } from "../collectors/segments.js";
import type { Provider } from "../contracts/key.js";
import { COMMUNICATION, EXTENTS, PROFILE, SCOPE, SEGMENTS } from "../keys/run.js";
import { matchCommunication } from "../matching/match.js";
import { joinExtents } from "./extents.js";
import { collectProfile } from "./profile.js";
import { resolveScope } from "./scope.js";

export const scopeProvider: Provider = { key: SCOPE, narrowed: true, compute: resolveScope };

/** What every trace offers. */
export const traceProviders: readonly Provider[] = [
  { key: EXTENTS, compute: async (run) => joinExtents(run, await run.scan()) },
  { key: PROFILE, needs: [EXTENTS], narrowed: true, compute: collectProfile },
  { key: COMMUNICATION, compute: matchCommunication },
  { key: SEGMENTS, compute: async (run) => (await run.collect(segmentCollector, null)).tables.segments },
];

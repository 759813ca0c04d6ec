import type { Provider } from "@rankscope/core";
import { COMMUNICATION, PROFILE, SCOPE } from "@rankscope/core";
import { EXTENTS, resolveScope, SEGMENTS } from "@rankscope/core/internal";
import { segmentCollector } from "../collectors/segments.js";
import { findDependences } from "../dependence/build.js";
import { DEPENDENCES } from "../dependence/table.js";
import { matchCommunication } from "../matching/match.js";
import type { Passes } from "../scan/passes.js";
import { joinExtents } from "./extents.js";
import { collectProfile, isUntimed } from "./profile.js";

export const scopeProvider: Provider = { key: SCOPE, narrowed: true, compute: resolveScope };

/** What every trace offers. */
export const traceProviders = (passes: Passes): Provider[] => [
  { key: EXTENTS, compute: async (run) => joinExtents(run, await passes.extents()) },
  { key: PROFILE, needs: [EXTENTS], narrowed: true, collects: isUntimed, compute: collectProfile },
  { key: COMMUNICATION, compute: (run) => matchCommunication(run, passes) },
  { key: DEPENDENCES, needs: [COMMUNICATION], compute: findDependences },
  { key: SEGMENTS, compute: async (run) => (await run.collect(segmentCollector, null)).tables.segments },
];

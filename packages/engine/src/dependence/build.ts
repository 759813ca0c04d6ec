import { CallKind, COMMUNICATION, portable, type Run } from "@rankscope/core";
import { callKindOf, createTable, firstLocations, type Rows, type Task } from "@rankscope/core/internal";
import { byCallPath, hasCallsOf } from "../call-paths.js";
import { type Band, bandsOf, buffersOf } from "../jobs/by-rank.js";
import { runOnTables } from "../jobs/stage-two.js";
import { instanceTimesOf } from "../matching/instances.js";
import { epochRoleOf } from "./exposure.js";
import { DEPENDENCE_ROWS } from "./rows.js";
import { type RuleSetup, Rules } from "./rules.js";
import type { Dependences } from "./table.js";

const SECONDS_PER_CALL = 50e-9;

/** So that this thread keeps the joins of the rules that it applied. */
const known = new WeakMap<RuleSetup, Rules>();

function rulesOf(setup: RuleSetup): Rules {
  const rules = known.get(setup) ?? new Rules(setup);
  known.set(setup, rules);
  return rules;
}

const task = portable<Task<RuleSetup, Band, Rows>>(
  import.meta.url,
  "engine/dependences",
  async (setup) => async (band) => {
    const value = rulesOf(setup).apply(band);
    return { value, transfer: buffersOf([value]) };
  },
);

export async function findDependences(run: Run): Promise<Dependences> {
  const communication = await run.get(COMMUNICATION);
  const { definitions, host } = run;
  const isPollingProbe = byCallPath(run, 0, (region) =>
    Number(callKindOf(region) === CallKind.Test && /probe/i.test(region.name)),
  );
  const epochRoles = byCallPath(run, 0, epochRoleOf);
  const setup: RuleSetup = {
    communication,
    instances: instanceTimesOf(communication),
    communicators: definitions.communicators,
    firstLocation: firstLocations(definitions),
    ticksPerSecond: run.ticksPerSecond,
    hasProbes: hasCallsOf(run, CallKind.Probe),
    isPollingProbe: isPollingProbe.includes(1) ? isPollingProbe : undefined,
    epochRoles: epochRoles.some(Boolean) ? epochRoles : undefined,
  };
  const hasStreams = definitions.locations.some(({ kind }) => kind === "device");
  const rows = createTable(host.store, DEPENDENCE_ROWS);
  await runOnTables(host, {
    task,
    shared: setup,
    inputs: bandsOf(communication),
    estimatedSeconds: hasStreams ? 0 : communication.calls.length * SECONDS_PER_CALL,
    onOutput: (own) => rows.append(own),
  });
  const { joins, firstMeeting } = rulesOf(setup);
  return { rows, joins, firstMeeting, instances: setup.instances };
}

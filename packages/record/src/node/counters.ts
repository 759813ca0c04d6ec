import { InputError } from "@rankscope/core";
import { suggestion } from "@rankscope/core/internal";
import type { RecordOptions } from "../options.js";
import { MAX_COUNTERS } from "../raw/format.js";

const [HARDWARE, SOFTWARE, CACHE, RAW] = [0, 1, 3, 4];

/** By the name that perf gives it, an event's type and config for perf_event_open. */
const EVENTS = new Map<string, readonly [number, number]>([
  ["cycles", [HARDWARE, 0]],
  ["instructions", [HARDWARE, 1]],
  ["cache-references", [HARDWARE, 2]],
  ["cache-misses", [HARDWARE, 3]],
  ["branches", [HARDWARE, 4]],
  ["branch-misses", [HARDWARE, 5]],
  ["stalled-cycles-frontend", [HARDWARE, 7]],
  ["stalled-cycles-backend", [HARDWARE, 8]],
  ["task-clock", [SOFTWARE, 1]],
  ["page-faults", [SOFTWARE, 2]],
  ["L1-dcache-loads", [CACHE, 0]],
  ["L1-dcache-load-misses", [CACHE, 0x10000]],
  ["LLC-loads", [CACHE, 2]],
  ["LLC-load-misses", [CACHE, 0x10002]],
  ["dTLB-load-misses", [CACHE, 0x10003]],
]);

const DEFAULT_EVENTS = "cycles,instructions,cache-misses,branch-misses,task-clock,page-faults";

function describeEvent(given: string): string {
  if (/^r[\da-f]{1,16}$/i.test(given)) return `${given}:${RAW}:${given.slice(1)}`;
  const known = [...EVENTS.keys()];
  const name = known.find((candidate) => candidate.toLowerCase() === given.toLowerCase()) ?? "";
  const [type, config] = EVENTS.get(name) ?? [];
  if (config !== undefined) return `${name}:${type}:${config.toString(16)}`;
  const advice = suggestion(given, known) || ` The events are ${known.join(", ")}, and raw ones such as r01c7.`;
  throw new InputError(`--events: there is no event "${given}".${advice}`);
}

/** The counters as the recorder's settings list them. */
export function counterSetting({ counters, events = counters ? DEFAULT_EVENTS : "" }: RecordOptions): string {
  const described = new Set(
    events
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(describeEvent),
  );
  if (described.size > MAX_COUNTERS) throw new InputError(`--events: at most ${MAX_COUNTERS} can be counted at once.`);
  return [...described].join(" ");
}

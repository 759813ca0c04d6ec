import { type Counter, formatCount, InputError, plural, type RunData, type Warning } from "@rankscope/core";
import { CALL_PATH_DETAIL, formatList, UNKNOWN_CALLERS } from "@rankscope/core/internal";
import { provide } from "../profiles/provided.js";
import { arrangeLocations, type Measured, type System } from "../profiles/system.js";
import { type Placement, placeTimers } from "./call-paths.js";
import { TauProfileBuilder } from "./profile.js";
import { interpretTimers } from "./timers.js";
import { DEVICE_ATTRIBUTES, HOST_ATTRIBUTES, type Thread, type Trial } from "./trial.js";
import { userEventProviders } from "./user-events.js";

/** TAU's clocks, all in microseconds. The wall clocks come first. */
const CLOCKS = [
  /^(TIME|GET_TIME_OF_DAY|CLOCK_GET_TIME|P_WALL_CLOCK_TIME|MPI_WTIME|\w+[ _]TIMERS?)$/i,
  /^TAUGPU_TIME$/i,
  /^(CPU_TIME|P_VIRTUAL_TIME|JAVA_CPU_TIME)$/i,
];
/** ParaProf saves the metrics that a user derived, and a ratio cannot be summed. */
const RATIO = / [*/] /;

function chooseMetrics(names: readonly string[]): { quantities: number[]; counters: Counter[] } {
  const time = CLOCKS.map((clock) => names.findIndex((name) => clock.test(name))).find((at) => at >= 0);
  const counters: Counter[] = [];
  const quantities = names.map((name, metric) => {
    if (metric === time) return 0;
    const unit = CLOCKS.some((clock) => clock.test(name)) ? { unit: "us" } : {};
    return RATIO.test(name) ? -1 : counters.push({ name, ...unit, accumulated: true });
  });
  return { quantities, counters };
}

/** A merged profile lists, for every rank but the first, only the attributes that differ from the first's. */
function attributeOf(thread: Thread, name: string, { metadata }: Trial): string | undefined {
  const isMerged = metadata.has("TAU MetaData Merge Time") || thread.metadata.size === 0;
  return thread.metadata.get(name) ?? (isMerged || name === "Executable" ? metadata.get(name) : undefined);
}

type MeasuredThread = Measured & { readonly data: Thread };

function arrangeThreads(trial: Trial): System<MeasuredThread> {
  const all = trial.threads();
  // Node -1 is a process that never learnt its rank, such as a launcher.
  const ranked = all.filter(({ node }) => node >= 0);
  const threads = (ranked.length > 0 ? ranked : all).map((data): MeasuredThread => {
    const host = HOST_ATTRIBUTES.map((name) => attributeOf(data, name, trial)).find((value) => value?.trim());
    const isDevice = data.thread > 0 && DEVICE_ATTRIBUTES.some((name) => data.metadata.has(name));
    return {
      data,
      rank: Math.max(0, data.node),
      name: `${data.context > 0 ? `context ${data.context}, ` : ""}thread ${data.thread}`,
      kind: isDevice ? "device" : "thread",
      // Blue Gene's processor names end with the node card, after the rank and its coordinates.
      node: host?.trim().replace(/^(Rank|Task) \d+ of \d+ .* /, ""),
    };
  });
  return arrangeLocations(threads, trial.path, trial.statedRanks);
}

function limitsOfProfile({ detail, depth }: Placement, throttled: readonly string[], negativeTimes: number): Warning[] {
  const warnings: Warning[] = [];
  if (detail === "truncated") {
    const message =
      `TAU kept only the last ${depth} frames of each call path. Those whose callers cannot be told start with ` +
      `"${UNKNOWN_CALLERS}", and --within does not see them. For whole paths, set TAU_CALLPATH_DEPTH=100.`;
    warnings.push({ code: "truncated-call-paths", message });
  }
  if (throttled.length > 0) {
    const mpiFirst = throttled.toSorted((a, b) => Number(b.startsWith("MPI_")) - Number(a.startsWith("MPI_")));
    const named =
      mpiFirst.length > 4 ? [...mpiFirst.slice(0, 3), `${formatCount(mpiFirst.length - 3)} more`] : mpiFirst;
    const message =
      `TAU stopped measuring short, frequent functions during the run: ${formatList(named)}. ` +
      "Their calls and times are lower bounds, and the rest counts for their callers. TAU_THROTTLE=0 keeps them.";
    warnings.push({ code: "throttled-functions", message });
  }
  if (negativeTimes > 0) {
    const message = `The profile has ${plural(negativeTimes, "timer")} with a negative time, which counts as zero.`;
    warnings.push({ code: "negative-times", message, repair: true });
  }
  return warnings;
}

export function runOfTrial(trial: Trial): RunData {
  const { definitions, measured, warnings } = arrangeThreads(trial);
  const threads = measured.flatMap((location) => location?.data ?? []);
  if (threads.length === 0) {
    throw new InputError(`${trial.path}: holds no thread's whole profile. Copy it again, or repeat the run.`);
  }
  const timers = interpretTimers(trial);
  const placement = placeTimers(timers, threads, Number(trial.metadata.get("TAU_CALLPATH_DEPTH")), trial.path);
  const { regions } = timers.regions;
  const { quantities, counters } = chooseMetrics(trial.metrics.list);
  const builder = new TauProfileBuilder(placement, regions.length, quantities, counters.length);
  for (const location of measured) {
    builder.addLocation(location?.data);
    // The rows as read are as large as the profile, so they go as it grows.
    if (location) location.data.timers = [];
  }

  const byRank = (name: string): (string | undefined)[] => {
    const values = new Array<string | undefined>(definitions.ranks).fill(undefined);
    for (const location of measured) if (location) values[location.rank] ??= attributeOf(location.data, name, trial);
    return values;
  };
  const events = definitions.locations.map(({ rank }, at) => ({ rank, rows: measured[at]?.data.userEvents ?? [] }));
  const { detail } = placement;
  return {
    definitions: {
      ...definitions,
      regions,
      counters,
      rankProperties: { executable: byRank("Executable"), affinity: byRank("CPUs Allowed List") },
    },
    callTree: placement.tree,
    profile: builder.finish(quantities.includes(0)),
    metadata: Object.fromEntries(trial.metadata),
    warnings: [...trial.warnings, ...warnings, ...limitsOfProfile(placement, timers.throttled, builder.negativeTimes)],
    providers: [
      ...(detail ? [provide(CALL_PATH_DETAIL, () => detail)] : []),
      ...userEventProviders(trial.userEvents.list, events, regions, definitions.ranks),
    ],
  };
}

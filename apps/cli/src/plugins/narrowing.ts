// A plugin that forgets the selection would print the whole run's figures as if they were those of a part.
import {
  COMMUNICATION,
  CRITICAL_PATH,
  InputError,
  type Key,
  REPLAY,
  type Run,
  SCOPE,
  WAIT_STATES,
} from "@rankscope/core";
import { flagOf } from "@rankscope/core/internal";

const WHOLE_RUN_KEYS = [COMMUNICATION, WAIT_STATES, CRITICAL_PATH, REPLAY].map(({ name }) => name);

interface Use {
  readsWholeRun: boolean;
  readsSelection: boolean;
}

const flagsOf = ({ selection }: Run): string[] =>
  Object.entries(selection).flatMap(([name, value]) => (value === undefined ? [] : flagOf(name)));

/** The same run, which notes in `use` what it is asked for. */
function watch(run: Run, use: Use): Run {
  const get = <T>(key: Key<T>): Promise<T> => {
    use.readsWholeRun ||= WHOLE_RUN_KEYS.includes(key.name);
    use.readsSelection ||= key.name === SCOPE.name;
    return run.get(key);
  };
  return new Proxy(run, {
    get(_, name: keyof Run) {
      use.readsWholeRun ||= name === "collect" || name === "events";
      use.readsSelection ||= name === "selection";
      const member = run[name];
      return name === "get" ? get : typeof member === "function" ? member.bind(run) : member;
    },
  });
}

/** Runs an analysis, and refuses its result if that ignores how the runs are narrowed. */
export async function refusingWholeTotals<T>(
  analysis: string,
  runs: readonly Run[],
  compute: (runs: readonly Run[]) => Promise<T>,
): Promise<T> {
  const flags = [...new Set(runs.flatMap(flagsOf))].join(" and ");
  if (!flags) return compute(runs);
  const use = { readsWholeRun: false, readsSelection: false };
  const result = await compute(runs.map((run) => watch(run, use)));
  if (use.readsSelection || !use.readsWholeRun) return result;
  throw new InputError(
    `${analysis} counts the whole run, so it cannot be used with ${flags}. To mend the plugin, take its data from ` +
      "the dataframes, which are narrowed, or pass what it counts through SCOPE.",
  );
}

import { InputError } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";

export interface Task {
  /** Counted from 0. */
  readonly application: number;
  readonly threads: number;
  /** Counted from 0, or -1 if the trace does not say. */
  readonly node: number;
}

export interface Header {
  readonly date: string;
  readonly ticksPerSecond: number;
  readonly duration: number;
  /** The tasks of one application after another. A task's place here is its rank. */
  readonly tasks: readonly Task[];
  /** Application a has the ranks from `firstRank[a]` up to `firstRank[a + 1]`. */
  readonly firstRank: readonly number[];
}

const TICKS_PER_SECOND: Readonly<Record<string, number>> = { ns: 1e9, us: 1e6, ms: 1e3 };

/** Reads `#Paraver (date):duration_unit:nodes(cpus,…):applications:tasks(threads:node,…),communicators:…`. */
export function parseHeader(line: string, path: string): Header {
  const refuse = (cause: string): InputError =>
    new InputError(`${path}: its #Paraver header ${cause}. Merge the trace again with mpi2prv.`);
  const match = /^#Paraver *\(([^)]*)\):(\d+)(?:_([a-z]+))?:(\d+)(?:\([^)]*\))?:(\d+):(.*)$/i.exec(line.trim());
  if (!match) throw refuse("is malformed");
  const [, date, duration, unit = "us", nodes, applications, list] = match;
  if (!Object.hasOwn(TICKS_PER_SECOND, unit.toLowerCase())) throw refuse("has a time unit other than ns, us or ms");
  if (!Number.isSafeInteger(Number(duration))) throw refuse("gives an impossible duration");

  const tasks: Task[] = [];
  const firstRank = [0];
  let locations = 0;
  for (const [, count, described] of list.matchAll(/(?<!\d)(\d+)\(([\d:,]*)\)/g)) {
    for (const [, threads, node] of described.matchAll(/(?<!\d)(\d+):(\d+)/g)) {
      locations += Math.max(1, Number(threads));
      checkLimit("locations", locations, path);
      const isPlaced = Number(node) <= Number(nodes);
      tasks.push({
        application: firstRank.length - 1,
        threads: Number(threads),
        node: isPlaced ? Number(node) - 1 : -1,
      });
    }
    if (tasks.length - firstRank[firstRank.length - 1] !== Number(count)) throw refuse("does not list all its tasks");
    firstRank.push(tasks.length);
  }
  if (tasks.length === 0 || firstRank.length - 1 !== Number(applications)) {
    throw refuse("does not list all its applications");
  }
  return { date, ticksPerSecond: TICKS_PER_SECOND[unit.toLowerCase()], duration: Number(duration), tasks, firstRank };
}

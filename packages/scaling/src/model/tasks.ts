import { InputError } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import {
  type Collective,
  collectiveSeconds,
  DEFAULT_NETWORK,
  messageSeconds,
  type Network,
  nodeMessageSeconds,
} from "@rankscope/ideal";

/** Where a model is evaluated. */
export interface Setting {
  readonly ranks: number;
  readonly size: number;
  readonly network: Network;
}

/** A number, or a way to work one out. */
export type Formula = number | ((setting: Setting) => number);

/** What one task adds to the run time. `waiting` is a task's part in filling a pipeline. */
export interface Share {
  readonly name: string;
  readonly kind: "computation" | "communication" | "waiting";
  readonly seconds: number;
}

/** A node of a task graph, or a whole graph. It gives the tasks on its critical path. */
export type Task = (setting: Setting) => readonly Share[];

function amountOf(formula: Formula, setting: Setting, what: string): number {
  const value = typeof formula === "function" ? formula(setting) : formula;
  if (value >= 0 && Number.isFinite(value)) return value;
  throw new InputError(
    `The formula for ${what} gives ${value} at ${setting.ranks} ranks. It must give a number of 0 or more.`,
  );
}

const total = (shares: readonly Share[]): number => sum(shares.map(({ seconds }) => seconds));
const times = (shares: readonly Share[], count: number): Share[] =>
  shares.map((share) => ({ ...share, seconds: share.seconds * count }));

export function compute(name: string, seconds: Formula): Task {
  return (setting) => [{ name, kind: "computation", seconds: amountOf(seconds, setting, `"${name}"`) }];
}

/** `count` messages that a rank sends at once. They share its node's link with those of the node's other ranks. */
export function message(name: string, bytes: Formula, count: Formula = 1): Task {
  return (setting) => {
    const { ranks, network } = setting;
    const [size, messages] = [bytes, count].map((formula) => amountOf(formula, setting, `"${name}"`));
    const seconds =
      ranks <= network.ranksPerNode
        ? nodeMessageSeconds(network, size * messages)
        : messageSeconds(network, size, messages * network.ranksPerNode);
    return [{ name, kind: "communication", seconds: ranks > 1 && messages > 0 ? seconds : 0 }];
  };
}

/** `bytes` is one rank's share, or one pair's in an all-to-all. By default all ranks take part. */
export function collective(name: Collective, bytes: Formula, members: Formula = ({ ranks }) => ranks): Task {
  return (setting) => {
    const [size, count] = [bytes, members].map((formula) => amountOf(formula, setting, name));
    return [
      { name, kind: "communication", seconds: collectiveSeconds(name, Math.round(count), size, setting.network) },
    ];
  };
}

export function sequence(...tasks: readonly Task[]): Task {
  return (setting) => tasks.flatMap((task) => task(setting));
}

export function repeat(count: Formula, ...body: readonly Task[]): Task {
  return (setting) => times(sequence(...body)(setting), amountOf(count, setting, "a loop's count"));
}

/** Tasks that overlap, or the work of different classes of ranks: the slowest one counts. */
export function parallel(...tasks: readonly Task[]): Task {
  return (setting) => tasks.map((task) => task(setting)).reduce((a, b) => (total(b) > total(a) ? b : a), []);
}

/** `items` pass through a row of ranks, each doing `work` on one and then `transfer` to the next, over `hops` hops. */
export function pipeline(
  { items, hops }: { readonly items: Formula; readonly hops: Formula },
  work: Task,
  transfer: Task,
): Task {
  return (setting) => {
    // Items follow each other at the pace of the work, or of the link if that is slower. Latency delays only the first.
    const link = { ...setting, network: { ...setting.network, latency: 0, nodeLatency: 0 } };
    const count = amountOf(items, setting, "a pipeline's items");
    const fill = repeat(hops, work, transfer)(setting).map((share): Share => ({ ...share, kind: "waiting" }));
    const pace = parallel(work, () => transfer(link))(setting);
    return count === 0 ? [] : [...work(setting), ...times(pace, count - 1), ...fill];
  };
}

/** The run time of a task graph, and its parts, the largest first. What `network` leaves out is `DEFAULT_NETWORK`'s. */
export function evaluate(
  task: Task,
  { ranks, size = 1, network }: { readonly ranks: number; readonly size?: number; readonly network?: Partial<Network> },
): { seconds: number; parts: Share[] } {
  if (!Number.isInteger(ranks) || ranks < 1) throw new InputError(`${ranks} is no rank count.`);
  const parts = new Map<string, Share>();
  for (const share of task({ ranks, size, network: { ...DEFAULT_NETWORK, ...network } })) {
    const key = `${share.kind} ${share.name}`;
    parts.set(key, { ...share, seconds: share.seconds + (parts.get(key)?.seconds ?? 0) });
  }
  const sorted = [...parts.values()].sort((a, b) => b.seconds - a.seconds);
  return { seconds: total(sorted), parts: sorted };
}

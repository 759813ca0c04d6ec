import { formatBytesPerSecond, InputError, REPLAY, type Run } from "@rankscope/core";
import { collectiveSeconds, messageSeconds, type Network, type NetworkOptions, networkOptions } from "@rankscope/ideal";
import { formatTime } from "../fit/formula.js";
import type { Part, Parts } from "./parts.js";

/** The network flags that were given. */
export function networkFlags(options: NetworkOptions): NetworkOptions {
  return Object.fromEntries(
    Object.entries(options).filter(([name, value]) => name in networkOptions && value !== undefined),
  );
}

export function nameOfNetwork({ latency, bandwidth, ranksPerNode }: Network): string {
  const rate = bandwidth === Infinity ? "unlimited" : formatBytesPerSecond(bandwidth);
  return `${formatTime(latency)}, ${rate}${ranksPerNode > 1 ? `, ${ranksPerNode} a node` : ""}`;
}

/** A trace as it would have gone on the network. */
export async function replayedOn(
  run: Run,
  { latency, bandwidth, ranksPerNode }: Network,
  options: NetworkOptions & { wholeRun?: boolean },
): Promise<Run> {
  const algorithm = options.algorithm && Object.entries(options.algorithm).map((pair) => pair.join("="));
  const request = { ...networkFlags(options), wholeRun: options.wholeRun, algorithm, latency, bandwidth, ranksPerNode };
  const replay = await (await run.get(REPLAY))(request);
  return (await replay.retimed()).narrow(run.selection);
}

/** A profile cannot be replayed. Its transfers take the new network's time, and its waiting stays as it is. */
export function movedTo(parts: Parts, run: Run, recorded: Network, target: Network): Parts {
  if (run.definitions.ranks > 1 && ![...parts.values()].some(({ bytes }) => bytes > 0)) {
    throw new InputError(`${run.path}: another network needs message sizes, which this run lacks. Record a trace.`);
  }
  const transferOn = (network: Network, { collective, bytes, operations, visits }: Part): number =>
    visits *
    (collective
      ? collectiveSeconds(collective, run.definitions.ranks, bytes / operations, network)
      : messageSeconds(network, bytes / operations, Math.min(run.definitions.ranks, network.ranksPerNode)));
  return new Map(
    [...parts].map(([key, part]) => {
      const before = part.operations > 0 ? transferOn(recorded, part) : 0;
      const change = before > 0 ? Math.min(part.seconds, before) * (transferOn(target, part) / before - 1) : 0;
      return [key, { ...part, seconds: part.seconds + change, ownSeconds: Math.max(0, part.ownSeconds + change) }];
    }),
  );
}

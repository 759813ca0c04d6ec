import { COMMUNICATION, formatCount, InputError, type Run } from "@rankscope/core";

/** MPI calls up to which the whole grid of networks is replayed unasked, and up to which its corners are. */
const GRID_CALLS = 500_000;
const CORNER_CALLS = 5_000_000;
const CORNERS = { latency: "4us,1.5us", bandwidth: "10Gb/s,20Gb/s" };

/** Options that keep `predict` from taking many times as long as all other analyses together. */
export async function affordableNetworks(run: Run): Promise<Record<string, string>> {
  const calls = run.trace ? (await run.get(COMMUNICATION)).calls.length : 0;
  if (calls <= CORNER_CALLS) return calls <= GRID_CALLS ? {} : CORNERS;
  throw new InputError(
    `Replaying ${formatCount(calls)} MPI calls on many networks takes minutes, so it is not done unasked. ` +
      'Name the networks with --latency and --bandwidth, here or in "rankscope predict".',
  );
}

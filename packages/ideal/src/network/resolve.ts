import type { Files, Run } from "@rankscope/core";
import type { Network } from "./model.js";
import type { NetworkOptions } from "./options.js";

/**
 * The network that a run was recorded on, from the options or else from its trace, and every network that the options
 * ask about. Without options that is the recorded one.
 */
export async function resolveNetworks(
  run: Run | undefined,
  options: NetworkOptions,
  files: Files,
): Promise<{ readonly recorded: Network; readonly targets: readonly Network[] }> {
  return (await import("../calibration/networks.js")).networksOf(run, options, files);
}

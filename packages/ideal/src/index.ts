export {
  type AlltoallMeasurement,
  collectiveOf,
  collectiveSeconds,
  defaultAlgorithm,
  fitAlltoallContention,
} from "./network/collectives.js";
export {
  ALGORITHMS,
  type Algorithm,
  type Collective,
  DEFAULT_NETWORK,
  messageSeconds,
  type Network,
  nodeMessageSeconds,
} from "./network/model.js";
export { type NetworkOptions, networkOptions } from "./network/options.js";
export { resolveNetworks } from "./network/resolve.js";
export { ideal, idealPlugin, predict } from "./plugin.js";

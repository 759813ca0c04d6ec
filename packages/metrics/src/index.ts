export { balance, compare, devices, io, messages, overhead, phases, profile } from "./analyses.js";
export { metricsPlugin } from "./plugin.js";

export { balance, messages, profile } from "./analyses.js";
export { metricsPlugin } from "./plugin.js";

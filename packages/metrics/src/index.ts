export { profile } from "./analyses.js";
export { metricsPlugin } from "./plugin.js";

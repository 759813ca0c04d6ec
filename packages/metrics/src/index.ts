export { metricsPlugin } from "./plugin.js";

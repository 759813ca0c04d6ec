export { graph, scale, scalingPlugin } from "./plugin.js";

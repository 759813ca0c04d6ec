export { scale, scalingPlugin } from "./plugin.js";

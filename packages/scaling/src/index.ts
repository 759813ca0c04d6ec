export { scalingPlugin } from "./plugin.js";

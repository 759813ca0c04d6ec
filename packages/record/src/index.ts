export { recordPlugin } from "./plugin.js";

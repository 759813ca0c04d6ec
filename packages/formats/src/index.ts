export { formatsPlugin } from "./plugin.js";

export { fortranName } from "./names.js";
export { formatsPlugin } from "./plugin.js";

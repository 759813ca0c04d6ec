export { idealPlugin } from "./plugin.js";

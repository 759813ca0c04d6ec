export { imbalancePlugin, waits } from "./plugin.js";

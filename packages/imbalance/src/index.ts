export { imbalancePlugin } from "./plugin.js";

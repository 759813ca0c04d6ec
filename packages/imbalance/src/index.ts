export { causes, imbalancePlugin, waits } from "./plugin.js";

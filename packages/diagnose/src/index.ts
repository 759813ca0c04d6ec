export { causes, diagnosisPlugins, summary } from "./plugin.js";

export { callPathTable, toArquero } from "./tables.js";

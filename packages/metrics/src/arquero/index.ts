// Arquero's own functions, so that a plugin in a single file has them too.
export { desc, escape, from, op } from "arquero";
export type { DataframeName } from "../dataframes/sources.js";
export { fromArquero, toArquero } from "./results.js";
export { batchesOf, callPathTable, callTable, messageTable, waitTable } from "./tables.js";

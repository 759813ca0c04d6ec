export { parseNumber } from "./numbers.js";
export { parseTable, readTable, type TableSpec, type UserTable } from "./table.js";
export { readText } from "./text.js";

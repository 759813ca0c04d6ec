export { type Report, type ReportOptions, renderReport } from "./page.js";

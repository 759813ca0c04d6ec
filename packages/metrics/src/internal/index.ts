// What only rankscope's own packages need. It may change in any release.
export {
  breakdownCharts,
  breakdownTable,
  rankBreakdownTable,
  type TimeBreakdown,
  timeBreakdown,
} from "../breakdown.js";
export { hotspotsTable, mpiFunctionsTable } from "../profile/top.js";

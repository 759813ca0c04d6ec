// What only rankscope's own packages need. It may change in any release.
export {
  breakdownCharts,
  breakdownTable,
  rankBreakdownTable,
  type TimeBreakdown,
  timeBreakdown,
} from "../breakdown.js";
export { deviceAccountOf } from "../devices/account.js";
export { IDLE_CAUSES } from "../devices/idle.js";
export { measurementCost } from "../overhead/short-functions.js";
export { hotspotsTable, mpiFunctionsTable } from "../profile/top.js";
export { TIME_CLASSES, TimeClass } from "../time-classes.js";

// What only rankscope's own packages need. It may change in any release.

export { ownBytes } from "../simulation/collective-table.js";
export { remedyGain } from "../what-if/remedy-gain.js";

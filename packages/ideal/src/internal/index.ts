// What only rankscope's own packages need. It may change in any release.
export { remedyGain } from "../what-if/remedy-gain.js";

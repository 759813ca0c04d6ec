// What only rankscope's own packages need. It may change in any release.
export { type Explanation, explainWaiting } from "../causes/analysis.js";
export type { Cause } from "../causes/causes.js";
export { Payer } from "../causes/delay.js";
export { busiestOnOtherThreads } from "../causes/loads.js";
export { DIFFUSE_FACTOR, type Suspect } from "../findings/stake.js";
export { IS_THREAD } from "../patterns.js";
export { WAIT_TOTALS } from "../waits/keys.js";

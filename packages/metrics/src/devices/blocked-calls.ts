import { type ProfileTable, ROOT, type Run } from "@rankscope/core";
import { isAsynchronousCopy } from "@rankscope/core/internal";
import { type CallPathClasses, TimeClass } from "../time-classes.js";

/** Far above the few microseconds that it takes to queue a copy. */
const BLOCKED_CALL_SECONDS = 100e-6;
const KERNEL_LAUNCH = /^(cuda|cu|hip)(Ext)?(Module)?LaunchKernel/;
/** A kernel's first launch is slow because it loads the code, so only many slow launches show a full queue. */
const MIN_LAUNCHES = 500;

/**
 * A copy that is asynchronous by name blocks if the host's memory is pageable, and first waits for all that its stream
 * holds. A launch blocks while the stream's queue is full. Call paths at which they do so become waits for the device.
 */
export function markBlockedCalls(
  { callTree, definitions }: Run,
  { id, calls, seconds }: ProfileTable,
  { timeClass, owner }: CallPathClasses,
): void {
  const mayBlock = definitions.regions.map(({ name }) => isAsynchronousCopy(name) || KERNEL_LAUNCH.test(name));
  if (!seconds || !mayBlock.includes(true)) return;
  const launches = new Float64Array(mayBlock.length);
  const excess = new Float64Array(callTree.length);
  const regionExcess = new Float64Array(mayBlock.length);
  for (let row = 0; row < id.length; row++) {
    const region = callTree.region[id[row]];
    if (!mayBlock[region]) continue;
    const beyond = seconds.inclusive[row] - BLOCKED_CALL_SECONDS * calls[row];
    excess[id[row]] += beyond;
    regionExcess[region] += beyond;
    launches[region] += calls[row];
  }
  const blocks = (region: number): boolean =>
    isAsynchronousCopy(definitions.regions[region].name) ||
    (launches[region] >= MIN_LAUNCHES && regionExcess[region] > 0);
  for (let node = ROOT + 1; node < callTree.length; node++) {
    if (timeClass[node] !== TimeClass.computation) continue;
    const parent = callTree.parent[node];
    if (timeClass[parent] === TimeClass.deviceWait) owner[node] = owner[parent];
    else if (!(excess[node] > 0 && blocks(callTree.region[node]))) continue;
    timeClass[node] = TimeClass.deviceWait;
  }
}

import { type ProfileTable, ROOT, type Run } from "@rankscope/core";
import { isAsynchronousCopy } from "@rankscope/core/internal";
import { type CallPathClasses, TimeClass } from "../time-classes.js";

/** Far above the few microseconds that it takes to queue a copy. */
const BLOCKED_CALL_SECONDS = 100e-6;

/**
 * A copy that is asynchronous by name blocks if the host's memory is pageable, and first waits for all that its stream
 * holds. Call paths at which it does so become waits for the device.
 */
export function markBlockedCopies(
  { callTree, definitions }: Run,
  { id, calls, seconds }: ProfileTable,
  { timeClass, owner }: CallPathClasses,
): void {
  const isCopy = definitions.regions.map(({ name }) => isAsynchronousCopy(name));
  if (!seconds || !isCopy.includes(true)) return;
  const excess = new Float64Array(callTree.length);
  for (let row = 0; row < id.length; row++)
    excess[id[row]] += seconds.inclusive[row] - BLOCKED_CALL_SECONDS * calls[row];
  for (let node = ROOT + 1; node < callTree.length; node++) {
    if (timeClass[node] !== TimeClass.computation) continue;
    const parent = callTree.parent[node];
    if (timeClass[parent] === TimeClass.deviceWait) owner[node] = owner[parent];
    else if (!(isCopy[callTree.region[node]] && excess[node] > 0)) continue;
    timeClass[node] = TimeClass.deviceWait;
  }
}

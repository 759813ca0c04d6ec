import { firstLocations, type Run, SCOPE } from "@rankscope/core";
import { firstEndingAfter } from "../gaps.js";
import { collectInstances } from "../instances.js";
import { classifyCallPaths, TimeClass } from "../time-classes.js";
import { deviceWaitOf } from "./calls.js";

/** What the devices did while the host waited at one call path. Times are in seconds. */
export interface Meanwhile {
  /** By region. Kernels on different streams may overlap. */
  readonly kernels: Map<number, number>;
  /** While at least one kernel ran. */
  busy: number;
}

/** What tools draw on a stream although it is no work: annotations around kernels, and the stream's own waiting. */
const NO_WORK = /^(COMPUTE IDLE|(Stream|Context|Event) Sync|Stream Wait Event)$/;

export function kernelRegions({ definitions: { regions } }: Run): number[] {
  return [...regions.keys()].filter(
    (id) =>
      regions[id].paradigm !== "measurement" && !NO_WORK.test(regions[id].name) && !deviceWaitOf(regions[id].name),
  );
}

/** By the call path of the wait. A wait is laid against every stream of its rank, as traces do not say which it is for. */
export async function overlapWaits(run: Run): Promise<Map<number, Meanwhile>> {
  const { regions, locations } = run.definitions;
  const [waits, kernels, scope] = await Promise.all([
    collectInstances(
      run,
      [...regions.keys()].filter((id) => deviceWaitOf(regions[id].name)),
    ),
    collectInstances(run, kernelRegions(run), "device"),
    run.get(SCOPE),
  ]);
  const { timeClass } = classifyCallPaths(run);
  const first = firstLocations(run.definitions);
  const byCallPath = new Map<number, Meanwhile>();
  for (const [location, { rank }] of locations.entries()) {
    const streams = Array.from({ length: first[rank + 1] - first[rank] }, (_, k) => first[rank] + k).filter(
      (stream) => kernels.end[stream] > kernels.first[stream],
    );
    for (let row = waits.first[location]; row < waits.end[location]; row++) {
      const [node, enter, leave] = [waits.callPath.get(row), waits.enter.get(row), waits.leave.get(row)];
      if (timeClass[node] !== TimeClass.deviceWait) continue;
      const meanwhile = byCallPath.get(node) ?? { kernels: new Map<number, number>(), busy: 0 };
      byCallPath.set(node, meanwhile);
      const seconds = (start: number, end: number): number =>
        Math.max(0, scope.clip(rank, node, start, end)) / run.ticksPerSecond;
      const pieces: [start: number, end: number][] = [];
      for (const stream of streams) {
        for (
          let at = firstEndingAfter(kernels, stream, enter);
          at < kernels.end[stream] && kernels.enter.get(at) < leave;
          at++
        ) {
          const piece: [number, number] = [
            Math.max(enter, kernels.enter.get(at)),
            Math.min(leave, kernels.leave.get(at)),
          ];
          const region = run.callTree.region[kernels.callPath.get(at)];
          meanwhile.kernels.set(region, (meanwhile.kernels.get(region) ?? 0) + seconds(...piece));
          pieces.push(piece);
        }
      }
      let reached = enter;
      for (const [start, end] of pieces.sort((a, b) => a[0] - b[0])) {
        meanwhile.busy += seconds(Math.max(reached, start), end);
        reached = Math.max(reached, end);
      }
    }
  }
  waits.release();
  kernels.release();
  return byCallPath;
}

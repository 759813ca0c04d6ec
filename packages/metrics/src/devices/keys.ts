import { key, type Run } from "@rankscope/core";
import { deviceWaitOf } from "@rankscope/core/internal";
import type { Activity } from "./activity.js";

export const DEVICE_ACTIVITY = key<Activity>("device-activity");

export const hasStreams = ({ definitions }: Run): boolean =>
  definitions.locations.some(({ kind }) => kind === "device");

/** Whether a run has a stream, or a function that could wait for one. */
export function hasDevices(run: Run): boolean {
  return (
    hasStreams(run) ||
    run.definitions.regions.some(({ name, paradigm }) => paradigm === "device" && deviceWaitOf(name) !== undefined)
  );
}

import { key, type Run } from "@rankscope/core";
import { deviceWaitOf } from "@rankscope/core/internal";
import type { Activity } from "./activity.js";

export const DEVICE_ACTIVITY = key<Activity>("device-activity");

/** Whether a run has a stream, or a function that could wait for one. */
export function hasDevices({ definitions: { locations, regions } }: Run): boolean {
  return (
    locations.some(({ kind }) => kind === "device") ||
    regions.some(({ name, paradigm }) => paradigm === "device" && deviceWaitOf(name) !== undefined)
  );
}

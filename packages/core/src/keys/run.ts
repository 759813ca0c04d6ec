import { key } from "../contracts/key.js";
import type { Communication } from "../model/communication.js";
import type { Profile } from "../model/profile.js";
import type { Scope } from "../model/scope.js";
import type { Segments } from "../model/segments.js";
import type { Extent } from "../model/trace.js";

/** The selected part of the run's profile. Every run has one. */
export const PROFILE = key<Profile>("profile");

/** What the selection keeps. Ask for it to narrow anything that was computed on the whole run. */
export const SCOPE = key<Scope>("scope");

export interface Extents {
  /** The ticks of the trace's first and last event. */
  readonly start: number;
  readonly end: number;
  readonly events: number;
  readonly locations: readonly Extent[];
}

export const EXTENTS = key<Extents>("extents");
/** The program that each rank ran, where the run says. */
export const EXECUTABLES = key<readonly (string | undefined)[]>("executables");
export const COMMUNICATION = key<Communication>("communication");
export const SEGMENTS = key<Segments>("segments");

import { key, type RowTable } from "@rankscope/core";
import type { InstanceTimes } from "../matching/instances.js";
import type { Joins } from "./joins.js";
import type { DEPENDENCE_ROWS } from "./rows.js";

/** Who depends on whom. Wait states, the replay and the network simulation all read this. */
export interface Dependences {
  /** Sorted by call. A call that communicates and has no row has partners whom the trace does not name. */
  readonly rows: RowTable<typeof DEPENDENCE_ROWS>;
  readonly joins: Joins;
  /** The joins before this one are those of collectives. The others need no network. */
  readonly firstMeeting: number;
  readonly instances: InstanceTimes;
}

export const DEPENDENCES = key<Dependences>("engine/dependences");

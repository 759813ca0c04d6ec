import { formatSeconds, type Table, table } from "@rankscope/core";
import { IDEAL_TIMELINE } from "../keys.js";
import { anchoredSeconds } from "../prediction/anchor.js";
import type { Predictor } from "../prediction/predictor.js";
import { idealTicks } from "../replay/ideal.js";

/** Below this share of the run, the library's part needs no explaining. */
const SLIGHT = 0.02;

/** What lies between the run and its ideal time: the wire, which a network changes, and the rest, which none does. */
export async function limitsOf({
  calibration,
  anchor,
  measure,
  recordedSeconds: seconds,
}: Predictor): Promise<{ table: Table; remark?: string } | undefined> {
  if (!anchor) return undefined;
  const { run, span } = calibration.sources;
  const ticks = measure ? measure(await run.get(IDEAL_TIMELINE)) : await idealTicks(run, span);
  const idealSeconds = Math.min(seconds, ticks / run.ticksPerSecond);
  const wireless = Math.max(idealSeconds, Math.min(seconds, anchoredSeconds(anchor, anchor.wireless, anchor.wireless)));
  const row = { seconds, wireSeconds: seconds - wireless, hostSeconds: wireless - idealSeconds, idealSeconds };
  const columns = {
    seconds: { unit: "seconds", label: "Recorded" },
    wireSeconds: { unit: "seconds", label: "Wire" },
    hostSeconds: { unit: "seconds", label: "Library and host" },
    idealSeconds: { unit: "seconds", label: "Ideal" },
  } as const;
  const note =
    "Wire: latency and bandwidth, of the memory too within a node. Library and host: system calls, extra copies, and partners that were outside MPI or off " +
    "their core. Ideal: computation, and waiting for it.";
  const remark =
    `As recorded, the wire costs ${formatSeconds(row.wireSeconds)}. The MPI library and the host cost ` +
    `${formatSeconds(row.hostSeconds)}, which no network removes; "rankscope ideal" removes both, and leaves ${formatSeconds(idealSeconds)}.`;
  return {
    table: table("limits", "What the recorded time is made of", columns, [row], { note }),
    remark: row.hostSeconds > SLIGHT * seconds ? remark : undefined,
  };
}

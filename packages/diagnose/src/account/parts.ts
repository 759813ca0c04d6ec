import { CallKind, type Run } from "@rankscope/core";
import { callKindOf } from "@rankscope/core/internal";
import { TIME_CLASSES, type TimeBreakdown } from "@rankscope/metrics/internal";

/** The parts of the account, and how each reads. docs/methods.md defines them. */
export const PARTS = {
  useful: "Useful work",
  "load-imbalance": "Waiting for uneven work",
  serialization: "Waiting along chains of ranks",
  "uneven-programs": "Waiting for another program or role",
  "idle-servers": "Idle servers",
  "other-waiting": "Waiting with no known cause",
  transfers: "Point-to-point transfers",
  collectives: "Collectives",
  "one-sided": "One-sided calls",
  polling: "Polling",
  "other-mpi": "Other MPI calls",
  files: "Files",
  devices: "Waiting for a device",
  "idle-devices": "Host work while no kernel computes",
  "idle-threads": "Idle threads",
  "off-cpu": "Without a core",
  measurement: "Measurement",
  absent: "Not running, or not recorded",
  unselected: "Outside the selection",
  "start-up": "Launch and MPI_Init",
  shutdown: "MPI_Finalize and exit",
} as const;

export type Part = keyof typeof PARTS;

const OF_CLASS: Readonly<Record<string, Part>> = {
  computation: "useful",
  pointToPoint: "transfers",
  collective: "collectives",
  oneSided: "one-sided",
  mpiFile: "files",
  otherMpi: "other-mpi",
  file: "files",
  deviceWait: "devices",
  openmpWait: "idle-threads",
  measurement: "measurement",
};

/** The part that a call path's time belongs to, waiting aside. */
export function partAt({ callTree, definitions }: Run, { timeClass, owner }: TimeBreakdown, callPath: number): Part {
  const { name, isMpi } = TIME_CLASSES[timeClass[callPath]];
  const kind = isMpi ? callKindOf(definitions.regions[callTree.region[owner[callPath]]]) : CallKind.None;
  if (kind === CallKind.Init) return "start-up";
  if (kind === CallKind.Finalize) return "shutdown";
  return kind === CallKind.Test ? "polling" : (OF_CLASS[name] ?? "useful");
}

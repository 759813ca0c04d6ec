import { CallKind, type Region, ROOT, type Run } from "@rankscope/core";
import { callKindOf, deviceWaitOf } from "@rankscope/core/internal";

/** Every second of a thread falls into exactly one of these. */
export const TIME_CLASSES = [
  { name: "computation", label: "Computation", isMpi: false },
  { name: "pointToPoint", label: "MPI point-to-point", isMpi: true },
  { name: "collective", label: "MPI collective", isMpi: true },
  { name: "oneSided", label: "MPI one-sided", isMpi: true },
  { name: "mpiFile", label: "MPI file I/O", isMpi: true },
  { name: "initFinalize", label: "MPI start-up and shutdown", isMpi: true },
  { name: "otherMpi", label: "MPI other", isMpi: true },
  { name: "file", label: "File I/O outside MPI", isMpi: false },
  { name: "deviceWait", label: "Waiting for a device", isMpi: false },
  { name: "openmpWait", label: "OpenMP barriers", isMpi: false },
  { name: "measurement", label: "Measurement", isMpi: false },
] as const;
export type TimeClassName = (typeof TIME_CLASSES)[number]["name"];

/** Indices into `TIME_CLASSES`. */
export const TimeClass = Object.fromEntries(TIME_CLASSES.map(({ name }, index) => [name, index])) as Record<
  TimeClassName,
  number
>;

function classOfMpi(kind: CallKind): number {
  if (kind === CallKind.Init || kind === CallKind.Finalize) return TimeClass.initFinalize;
  if (kind >= CallKind.Send && kind <= CallKind.Probe) return TimeClass.pointToPoint;
  if (kind >= CallKind.Collective && kind <= CallKind.Icollective) return TimeClass.collective;
  if (kind === CallKind.File) return TimeClass.mpiFile;
  return kind === CallKind.OneSided ? TimeClass.oneSided : TimeClass.otherMpi;
}

export function classOfRegion(region: Region): number {
  const kind = callKindOf(region);
  if (region.paradigm === "mpi") return classOfMpi(kind);
  if (kind === CallKind.OmpBarrier || region.name === "!$omp idle") return TimeClass.openmpWait;
  if (deviceWaitOf(region.name)) return TimeClass.deviceWait;
  if (region.paradigm === "io") return TimeClass.file;
  return region.paradigm === "measurement" ? TimeClass.measurement : TimeClass.computation;
}

export interface CallPathClasses {
  /** By call path: the class of its exclusive time. */
  readonly timeClass: Uint8Array;
  /** By call path: the outermost MPI call or wait for a device that it lies in, or else the call path itself. */
  readonly owner: Int32Array;
}

/** A trace's call tree must be complete, so ask for its profile first. */
export function classifyCallPaths({ callTree, definitions }: Run): CallPathClasses {
  const ofRegion = new Int8Array(definitions.regions.length).fill(-1);
  const timeClass = new Uint8Array(callTree.length);
  const owner = new Int32Array(callTree.length);
  for (let node = ROOT + 1; node < callTree.length; node++) {
    const region = callTree.region[node];
    if (ofRegion[region] < 0) ofRegion[region] = classOfRegion(definitions.regions[region]);
    const parent = callTree.parent[node];
    const above = timeClass[parent];
    // Tasks that run inside an OpenMP barrier are work, so a barrier passes nothing on.
    const inherits =
      TIME_CLASSES[above].isMpi || (above === TimeClass.deviceWait && !TIME_CLASSES[ofRegion[region]].isMpi);
    timeClass[node] = inherits ? above : ofRegion[region];
    owner[node] = inherits ? owner[parent] : node;
  }
  return { timeClass, owner };
}

import { type Communicator, type Counter, type Paradigm, type Region, RegionTable } from "@rankscope/core";
import { isMpiName } from "@rankscope/core/internal";
import { fortranName } from "../names.js";
import { isEztrace } from "./eztrace.js";
import type { GlobalDefinitions, RawRegion } from "./global-definitions.js";
import {
  GLOBAL_MEMBERS_FLAG,
  GroupType,
  LAUNCH_COLLECTIVE_PARAMETER,
  LAUNCH_PARAMETER,
  Otf2Paradigm,
  PEER_BYTES_PARAMETER,
  PEER_PARAMETER,
  RegionRole,
} from "./records.js";
import type { System } from "./system.js";

/** How the global ids in events become the model's. */
export interface IdTables {
  readonly ranks: number;
  readonly regions: ReadonlyMap<number, number>;
  /** The region of an id that nothing defines. */
  readonly undefinedRegion: number;
  readonly comms: ReadonlyMap<number, number>;
  readonly communicators: readonly Communicator[];
  /** For communicators whose events number their peers otherwise than by their place in the group. */
  readonly peers: ReadonlyMap<number, Int32Array>;
  readonly windows: ReadonlyMap<number, number>;
  readonly metrics: ReadonlyMap<number, readonly { counter: number; scale: number }[]>;
  readonly callingContexts: GlobalDefinitions["callingContexts"];
  readonly innerIoHandles: ReadonlySet<number>;
  readonly isEztrace: boolean;
  readonly peerParameter: number;
  readonly peerBytesParameter: number;
  readonly launchParameter: number;
  readonly launchCollectiveParameter: number;
}

const PARADIGMS: Readonly<Record<number, Paradigm>> = {
  [Otf2Paradigm.MPI]: "mpi",
  [Otf2Paradigm.OpenMP]: "openmp",
  [Otf2Paradigm.Measurement]: "measurement",
  [Otf2Paradigm.CUDA]: "device",
  [Otf2Paradigm.OpenACC]: "device",
  [Otf2Paradigm.OpenCL]: "device",
  [Otf2Paradigm.HIP]: "device",
};
const ROLES: Readonly<Record<number, Region["role"]>> = {
  [RegionRole.Parallel]: "parallel",
  [RegionRole.Barrier]: "barrier",
  [RegionRole.ImplicitBarrier]: "barrier",
};
/** Threads and GPUs have communicators too, but no messages. */
const MESSAGE_PARADIGMS: readonly number[] = [
  Otf2Paradigm.MPI,
  Otf2Paradigm.SHMEM,
  Otf2Paradigm.Unknown,
  Otf2Paradigm.None,
];

function toRegion(raw: GlobalDefinitions, region: RawRegion): Region {
  const [given, canonical] = [raw.text(region.name), raw.text(region.canonicalName)];
  const name = fortranName((given.startsWith("_Z") && canonical) || given || canonical || "(unnamed)");
  // Not every producer marks MPI functions as such.
  const unmarked = isMpiName(name) ? "mpi" : region.role === RegionRole.FileIo ? "io" : "user";
  const paradigm = PARADIGMS[region.paradigm] ?? unmarked;
  const role = region.isPhase ? "phase" : paradigm === "openmp" ? ROLES[region.role] : undefined;
  // Score-P gives a library's functions the library's name as their file.
  const file = paradigm === "mpi" || paradigm === "measurement" ? "" : raw.text(region.file);
  return {
    name,
    paradigm,
    ...(role && { role }),
    ...(region.paradigm === Otf2Paradigm.Sampling && paradigm === "user" && { isSampled: true }),
    ...(file && { file }),
    ...(file && region.line > 0 && { line: region.line }),
  };
}

function resolveCommunicators(
  raw: GlobalDefinitions,
  { rankOfId }: System,
): Pick<IdTables, "comms" | "communicators" | "peers"> {
  const worlds = new Map(
    [...raw.commLocations].map(([paradigm, ids]) => [paradigm, Int32Array.from(ids, (id) => rankOfId.get(id) ?? -1)]),
  );
  // Thousands of communicators may share one group.
  const ranksOfGroup = new Map<number, Int32Array>();
  for (const [id, { type, paradigm, members }] of raw.groups) {
    const world = worlds.get(paradigm);
    if (!MESSAGE_PARADIGMS.includes(paradigm)) continue;
    if (type === GroupType.CommSelf) ranksOfGroup.set(id, new Int32Array(0));
    else if (type === GroupType.CommLocations && world) ranksOfGroup.set(id, world);
    else if (type === GroupType.CommGroup && world) {
      const ranks = Int32Array.from(members, (member) => world[Number(member)] ?? -1);
      if (!ranks.includes(-1)) ranksOfGroup.set(id, ranks);
    }
  }
  const comms = new Map<number, number>();
  const communicators: Communicator[] = [];
  const peers = new Map<number, Int32Array>();
  for (const [id, { name, group, remoteGroup }] of raw.comms) {
    const ranks = ranksOfGroup.get(group);
    const remoteRanks = ranksOfGroup.get(remoteGroup ?? -1);
    if (!ranks || (remoteGroup !== undefined && !remoteRanks)) continue;
    const { flags = 0, paradigm = 0 } = raw.groups.get(group) ?? {};
    const world = worlds.get(paradigm);
    if (flags & GLOBAL_MEMBERS_FLAG && world) peers.set(communicators.length, world);
    comms.set(id, communicators.length);
    communicators.push({ name: raw.text(name) || `communicator ${id}`, ranks, ...(remoteRanks && { remoteRanks }) });
  }
  return { comms, communicators, peers };
}

function resolveMetrics(raw: GlobalDefinitions): { counters: Counter[]; metrics: IdTables["metrics"] } {
  const counters: Counter[] = [];
  const byName = new Map<string, number>();
  const members = new Map<number, { counter: number; scale: number }>();
  for (const [id, { name, unit, accumulated, scale }] of raw.metricMembers) {
    const counter = { name: raw.text(name), unit: raw.text(unit) || undefined, accumulated };
    if (!byName.has(counter.name)) byName.set(counter.name, counters.push(counter) - 1);
    members.set(id, { counter: byName.get(counter.name) as number, scale });
  }
  const metrics = new Map(
    [...raw.metricClasses].map(([id, ids]) => [
      id,
      ids.map((member) => members.get(member) ?? { counter: -1, scale: 1 }),
    ]),
  );
  for (const [id, metricClass] of raw.metricInstances) metrics.set(id, metrics.get(metricClass) ?? []);
  return { counters, metrics };
}

export function resolveIds(
  raw: GlobalDefinitions,
  system: System,
  isOurs: boolean,
): { regions: Region[]; counters: Counter[]; tables: IdTables } {
  const table = new RegionTable();
  const regions = new Map([...raw.regions].map(([id, region]) => [id, table.add(toRegion(raw, region))]));
  const { counters, metrics } = resolveMetrics(raw);
  const parameter = (name: string): number =>
    [...raw.parameters].find(([, text]) => raw.text(text) === name)?.[0] ?? -2;
  return {
    regions: table.regions,
    counters,
    tables: {
      ranks: system.ranks,
      regions,
      undefinedRegion: table.add({ name: "(undefined region)", paradigm: "user" }),
      ...resolveCommunicators(raw, system),
      windows: raw.windows,
      metrics,
      callingContexts: raw.callingContexts,
      innerIoHandles: raw.innerIoHandles,
      // What we wrote from EZTrace's trace has its regions, but sizes that are already converted.
      isEztrace: !isOurs && isEztrace(raw),
      launchParameter: parameter(LAUNCH_PARAMETER),
      launchCollectiveParameter: parameter(LAUNCH_COLLECTIVE_PARAMETER),
      peerParameter: parameter(PEER_PARAMETER),
      peerBytesParameter: parameter(PEER_BYTES_PARAMETER),
    },
  };
}

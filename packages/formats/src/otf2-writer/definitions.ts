import { CallKind, type Definitions, type Paradigm, type Region, type Sink } from "@rankscope/core";
import { callKindOf, isMpiName, nameOf } from "@rankscope/core/internal";
import {
  GlobalRecord,
  GroupType,
  LAUNCH_COLLECTIVE_PARAMETER,
  LAUNCH_PARAMETER,
  LocationType,
  Otf2Paradigm,
  PEER_BYTES_PARAMETER,
  PEER_PARAMETER,
  PHASE_FLAG,
  RegionRole,
  STAND_INS,
  ValueType,
} from "../otf2/records.js";
import { ChunkWriter, encodeText, UNDEFINED } from "./bytes.js";
import { FILE_HANDLE, PARAMETERS } from "./events.js";
import type { References } from "./references.js";

/** Room for the longest name and the largest group that the model's limits allow. */
export const DEFINITION_CHUNK_BYTES = 4 << 20;

const MAX_TEXT_BYTES = 3 << 20;
const MAX_FIXED_BYTES = 64;
const PRE_CREATED_HANDLE_STATE = 41;
const PROCESS_GROUP = 1;
const SHARED_MEMORY_DOMAIN = 1;
const PARAMETER_TYPES = { int: 1, unsigned: 2 } as const;
const METRIC = { accumulated: 0, absolute: 0x11, decimal: 1, synchronous: 1, asynchronous: 2, cpu: 2 } as const;
const LOCATION_TYPES = { thread: LocationType.Thread, device: LocationType.Stream, metric: LocationType.Metric };
/** What OTF2 1.1 called the groups of MPI, which each group's record still begins with. */
const OLD_GROUP_TYPES = { [GroupType.CommGroup]: 4, [GroupType.CommSelf]: 5, [GroupType.CommLocations]: 6 };
const PARADIGMS: Readonly<Record<Paradigm, number>> = {
  user: Otf2Paradigm.User,
  mpi: Otf2Paradigm.MPI,
  openmp: Otf2Paradigm.OpenMP,
  device: Otf2Paradigm.CUDA,
  io: Otf2Paradigm.None,
  measurement: Otf2Paradigm.Measurement,
};
const MPI_ROLES = { oneToAll: 23, allToOne: 24, allToAll: 25, otherCollective: 26, pointToPoint: 28, rma: 29 } as const;

function roleOf(region: Region): number {
  const kind = callKindOf(region);
  if (region.role === "parallel") return RegionRole.Parallel;
  if (region.role === "barrier" || region.name === "MPI_Barrier") return RegionRole.Barrier;
  if (region.paradigm === "io" || kind === CallKind.File) return RegionRole.FileIo;
  if (kind === CallKind.OneSided) return MPI_ROLES.rma;
  if (kind >= CallKind.Send && kind <= CallKind.Sendrecv) return MPI_ROLES.pointToPoint;
  if (kind !== CallKind.Collective) return RegionRole.Function;
  if (/_(bcast|scatterv?)$/i.test(region.name) && !/reduce/i.test(region.name)) return MPI_ROLES.oneToAll;
  if (/_(reduce|gatherv?)$/i.test(region.name)) return MPI_ROLES.allToOne;
  return /scan/i.test(region.name) ? MPI_ROLES.otherCollective : MPI_ROLES.allToAll;
}

export interface Clock {
  readonly ticksPerSecond: number;
  readonly start: number;
  readonly end: number;
}

/** Writes the global definitions, each after those that it refers to. */
export class DefinitionWriter {
  count = 0;
  private readonly out = new ChunkWriter(DEFINITION_CHUNK_BYTES);
  private readonly strings = new Map<string, number>();
  private groups = 0;

  constructor(
    private readonly definitions: Definitions,
    private readonly references: References,
  ) {}

  write(sink: Sink, { ticksPerSecond, start, end }: Clock, eventCounts: readonly number[]): void {
    this.out.startFile(sink);
    const clock = this.record(GlobalRecord.ClockProperties).uint64(Math.round(ticksPerSecond)).uint64(start);
    clock
      .uint64(Math.max(0, end - start))
      .uint64(UNDEFINED)
      .endRecord();
    for (const program of this.references.programs.keys()) this.string(program);
    this.system(eventCounts);
    for (const [id, region] of this.definitions.regions.entries()) this.region(id, region);
    this.scalascaRegions();
    this.communicators();
    this.counters();
    if (this.references.usesParameters) this.parameters();
    if (this.references.usesFiles) this.fileHandle();
    this.out.finishFile();
  }

  private record(type: number, variableBytes = 0): ChunkWriter {
    this.count++;
    this.out.reserve(MAX_FIXED_BYTES + variableBytes);
    return this.out.record(type, MAX_FIXED_BYTES + variableBytes >= 255);
  }

  /** The id of a text, which is defined here if it is new. So ask before starting the record that uses it. */
  private string(text: string): number {
    const known = this.strings.get(text);
    if (known !== undefined) return known;
    const id = this.strings.size;
    this.strings.set(text, id);
    const encoded = encodeText(text).subarray(0, MAX_TEXT_BYTES);
    this.record(GlobalRecord.String, encoded.length).uint32(id).text(encoded).endRecord();
    return id;
  }

  /** Starts a definition that begins with its id and some texts. */
  private named(type: number, id: number, ...texts: string[]): ChunkWriter {
    const strings = texts.map((text) => this.string(text));
    const out = this.record(type).uint32(id);
    for (const string of strings) out.uint32(string);
    return out;
  }

  private system(eventCounts: readonly number[]): void {
    const { system, locations, rankProperties = {} } = this.definitions;
    const { references } = this;
    const treeNodes = new Map([[-1, UNDEFINED]]);
    this.named(GlobalRecord.SystemTreeNode, 0, "machine", "machine").uint32(UNDEFINED).endRecord();
    for (const node of references.ranks.map((rank) => system.nodeOfRank[rank])) {
      if (treeNodes.has(node)) continue;
      const id = treeNodes.size;
      treeNodes.set(node, id);
      this.named(GlobalRecord.SystemTreeNode, id, system.nodes[node], "node").uint32(0).endRecord();
      this.record(GlobalRecord.SystemTreeNodeDomain).uint32(id).byte(SHARED_MEMORY_DOMAIN).endRecord();
    }
    for (const [id, rank] of references.ranks.entries()) {
      const group = this.named(GlobalRecord.LocationGroup, id, `MPI Rank ${id}`).byte(PROCESS_GROUP);
      group
        .uint32(treeNodes.get(system.nodeOfRank[rank]) ?? UNDEFINED)
        .uint32(UNDEFINED)
        .endRecord();
      for (const [name, values] of Object.entries(rankProperties)) {
        const value = values[rank];
        if (value === undefined) continue;
        const text = this.string(value);
        this.named(GlobalRecord.LocationGroupProperty, id, name, value).byte(ValueType.String).uint32(text).endRecord();
      }
    }
    for (const [id, location] of references.locations.entries()) {
      const { name, kind, rank } = locations[location];
      const out = this.named(GlobalRecord.Location, id, name).byte(LOCATION_TYPES[kind]);
      out.uint64(eventCounts[id]).uint32(references.rank(rank)).endRecord();
    }
  }

  private region(id: number, region: Region): void {
    const { name, paradigm, role, line = 0 } = region;
    // Scalasca tells MPI's functions by their file.
    const file = paradigm === "mpi" && isMpiName(name) ? "MPI" : region.file;
    const [canonicalName, source] = [this.string(name), file ? this.string(file) : UNDEFINED];
    const out = this.named(GlobalRecord.Region, id, name, "").byte(0).uint32(source).uint32(line).uint32(0);
    out
      .uint32(canonicalName)
      .byte(roleOf(region))
      .byte(region.isSampled ? Otf2Paradigm.Sampling : PARADIGMS[paradigm]);
    out.uint32(role === "phase" ? PHASE_FLAG : 0).endRecord();
  }

  /** The stand-ins, and a region of each program's name, which Scalasca makes the root of the call tree. */
  private scalascaRegions(): void {
    let id = this.definitions.regions.length;
    const add = (name: string, canonical: string, file: number, role: number, paradigm: number): void => {
      const canonicalName = this.string(canonical);
      const out = this.named(GlobalRecord.Region, id++, name, "").byte(0).uint32(file).uint32(0).uint32(0);
      out.uint32(canonicalName).byte(role).byte(paradigm).uint32(0).endRecord();
    };
    for (const [call, name] of this.references.usesStandIns ? Object.entries(STAND_INS) : [])
      add(name, call, this.string("MPI"), RegionRole.Function, Otf2Paradigm.MPI);
    for (const program of this.references.programs.keys())
      add(nameOf(program), program, UNDEFINED, RegionRole.Artificial, Otf2Paradigm.Measurement);
  }

  private group(type: keyof typeof OLD_GROUP_TYPES, paradigm: number, members: readonly number[] | Int32Array): number {
    const name = this.string("");
    const out = this.record(GlobalRecord.Group, members.length * 4)
      .uint32(this.groups)
      .uint32(name);
    out.byte(paradigm === Otf2Paradigm.MPI ? OLD_GROUP_TYPES[type] : 0).uint32(members.length);
    for (const member of members) out.uint64(member);
    out.byte(type).byte(paradigm).uint32(0).endRecord();
    return this.groups++;
  }

  private communicators(): void {
    const { locations, communicators, teams, windows, usesAllRanks } = this.references;
    const rankAt = (id: number): number => this.definitions.locations[locations[id]]?.rank;
    const ids = [...locations.keys()];
    const mainThreads = ids.filter((id) => rankAt(id) !== rankAt(id - 1));
    this.group(GroupType.CommLocations, Otf2Paradigm.MPI, mainThreads);
    const groupIds = new Map<Int32Array, number>();
    const groupOf = (members: Int32Array, isSelf: boolean): number => {
      const type = isSelf ? GroupType.CommSelf : GroupType.CommGroup;
      if (!groupIds.has(members)) groupIds.set(members, this.group(type, Otf2Paradigm.MPI, members));
      return groupIds.get(members) as number;
    };
    const comm = (id: number, name: string, groups: readonly number[]): void => {
      const out = this.named(groups.length > 1 ? GlobalRecord.InterComm : GlobalRecord.Comm, id, name);
      for (const group of groups) out.uint32(group);
      out.uint32(UNDEFINED).uint32(0).endRecord();
    };
    for (const [id, { source, groups }] of communicators.entries()) {
      const isUsed = usesAllRanks || id < communicators.length - 1;
      if (isUsed)
        comm(
          id,
          source.name,
          groups.map((members) => groupOf(members, source.ranks.length === 0)),
        );
    }
    if (teams.size > 0) {
      this.group(GroupType.CommLocations, Otf2Paradigm.OpenMP, ids);
      const team = (id: number, threads: number[]): void =>
        comm(id, "Thread team", [this.group(GroupType.CommGroup, Otf2Paradigm.OpenMP, threads)]);
      // Other tools want ids without a gap.
      if (!usesAllRanks) team(communicators.length - 1, [0]);
      for (const { id, locations: threads } of teams.values()) team(id, [...threads]);
    }
    for (const [communicator, id] of windows) {
      this.named(GlobalRecord.RmaWin, id, `Window ${id}`).uint32(communicator).uint32(0).endRecord();
    }
  }

  private counters(): void {
    for (const [id, { name, unit = "", accumulated }] of this.definitions.counters.entries()) {
      const unitText = this.string(unit);
      const member = this.named(GlobalRecord.MetricMember, id, name, "").byte(0);
      member.byte(accumulated ? METRIC.accumulated : METRIC.absolute).byte(ValueType.Double);
      member.byte(METRIC.decimal).uint64(0).uint32(unitText).endRecord();
      const metric = this.record(GlobalRecord.MetricClass).uint32(id).byte(1).uint32(id);
      metric
        .byte(accumulated ? METRIC.synchronous : METRIC.asynchronous)
        .byte(METRIC.cpu)
        .endRecord();
    }
  }

  private parameters(): void {
    const add = (id: number, name: string, type: number = PARAMETER_TYPES.int): void =>
      this.named(GlobalRecord.Parameter, id, name).byte(type).endRecord();
    add(PARAMETERS.peer, PEER_PARAMETER);
    add(PARAMETERS.bytes, PEER_BYTES_PARAMETER, PARAMETER_TYPES.unsigned);
    add(PARAMETERS.extent, "first or last event");
    add(PARAMETERS.launch, LAUNCH_PARAMETER);
    add(PARAMETERS.launchCollective, LAUNCH_COLLECTIVE_PARAMETER);
  }

  /** The model does not tell files apart, so one handle that was always open stands for them all. */
  private fileHandle(): void {
    const name = this.string("MPI-IO");
    const [paradigm, parallel, preCreated, readWrite] = [0, 1, 1, 2];
    const out = this.record(GlobalRecord.IoParadigm).byte(paradigm).uint32(name).uint32(name);
    out.byte(parallel).uint32(0).byte(0).endRecord();
    const handle = this.named(GlobalRecord.IoHandle, FILE_HANDLE, "All files").uint32(UNDEFINED).byte(paradigm);
    handle.uint32(preCreated).uint32(UNDEFINED).uint32(UNDEFINED).endRecord();
    this.record(PRE_CREATED_HANDLE_STATE).uint32(FILE_HANDLE).byte(readWrite).uint32(0).endRecord();
  }
}

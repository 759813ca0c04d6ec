import { checkLimit } from "@rankscope/core/internal";
import type { Cursor } from "./cursor.js";
import { GlobalRecord, GroupType, Otf2Paradigm, PHASE_FLAG, RegionRole, ValueType } from "./records.js";

export interface RawRegion {
  readonly name: number;
  readonly canonicalName: number;
  readonly file: number;
  readonly line: number;
  readonly role: number;
  readonly paradigm: number;
  readonly isPhase: boolean;
}

export interface RawGroup {
  readonly type: number;
  readonly paradigm: number;
  readonly flags: number;
  /** Locations, for a group of all of a paradigm's; indices into that group for any other. */
  readonly members: readonly LocationId[];
}

/** An id is a bigint only where a number cannot hold it. */
export type LocationId = number | bigint;

const SHARED_MEMORY_DOMAIN = 1;
const ACCUMULATED_MODE = 0;
/** Before OTF2 1.1, one number gave both what a group or region is and whom it belongs to. */
const OLD_GROUP_TYPES: Readonly<Record<number, number>> = {
  4: GroupType.CommGroup,
  5: GroupType.CommSelf,
  6: GroupType.CommLocations,
};
const OLD_ROLES: Readonly<Record<number, number>> = {
  5: RegionRole.Parallel,
  14: RegionRole.Barrier,
  15: RegionRole.ImplicitBarrier,
};

function oldParadigm(type: number): number {
  if (type >= 22 && type <= 26) return Otf2Paradigm.MPI;
  return type >= 5 && type <= 21 ? Otf2Paradigm.OpenMP : Otf2Paradigm.Unknown;
}

function locationId(record: Cursor): LocationId {
  return record.bytes[record.at] < 7 ? record.uint() : narrowed(record.bigUint());
}

function narrowed(id: bigint): LocationId {
  return id <= Number.MAX_SAFE_INTEGER ? Number(id) : id;
}

/**
 * The global definitions as the file has them, by id, with references unresolved: some producers refer to a
 * definition before they write it, or write it twice.
 */
export class GlobalDefinitions {
  clock?: { readonly ticksPerSecond: number; readonly offset: bigint };
  readonly strings = new Map<number, string>();
  readonly treeNodes = new Map<number, { name: number; className: number; parent: number }>();
  readonly sharedMemoryNodes = new Set<number>();
  readonly locationGroups = new Map<number, { treeNode: number; creator: number }>();
  readonly groupProperties: { group: number; name: number; value: number }[] = [];
  readonly locations = new Map<LocationId, { name: number; type: number; events: number; group: number }>();
  readonly regions = new Map<number, RawRegion>();
  readonly groups = new Map<number, RawGroup>();
  /** By paradigm. Kept apart from `groups`, because EZTrace gives this group the id of another. */
  readonly commLocations = new Map<number, readonly LocationId[]>();
  readonly comms = new Map<number, { name: number; group: number; remoteGroup?: number }>();
  readonly windows = new Map<number, number>();
  readonly metricMembers = new Map<number, { name: number; unit: number; accumulated: boolean; scale: number }>();
  readonly metricClasses = new Map<number, number[]>();
  readonly metricInstances = new Map<number, number>();
  readonly parameters = new Map<number, number>();
  readonly callingContexts = new Map<number, { region: number; parent: number }>();
  /** Handles that another one is built on, as a POSIX file under an MPI file. */
  readonly innerIoHandles = new Set<number>();

  constructor(private readonly path: string) {}

  text(id: number): string {
    return this.strings.get(id) ?? "";
  }

  add(type: number, record: Cursor): void {
    switch (type) {
      case GlobalRecord.ClockProperties:
        this.clock = { ticksPerSecond: record.uint(), offset: record.bigUint() };
        break;
      case GlobalRecord.String:
        checkLimit("nameLength", record.end - record.at, this.path);
        this.strings.set(record.uint(), record.string());
        break;
      case GlobalRecord.SystemTreeNode:
        this.treeNodes.set(record.uint(), { name: record.uint(), className: record.uint(), parent: record.uint() });
        break;
      case GlobalRecord.SystemTreeNodeDomain: {
        const node = record.uint();
        if (record.byte() === SHARED_MEMORY_DOMAIN) this.sharedMemoryNodes.add(node);
        break;
      }
      case GlobalRecord.LocationGroup: {
        const [id] = [record.uint(), record.uint(), record.byte()];
        this.locationGroups.set(id, { treeNode: record.uint(), creator: record.hasMore ? record.uint() : -1 });
        break;
      }
      case GlobalRecord.LocationGroupProperty: {
        const [group, name, oldValue] = [record.uint(), record.uint(), record.uint()];
        if (!record.hasMore) this.groupProperties.push({ group, name, value: oldValue });
        else if (record.byte() === ValueType.String) this.groupProperties.push({ group, name, value: record.uint() });
        break;
      }
      case GlobalRecord.Location:
        this.locations.set(locationId(record), {
          name: record.uint(),
          type: record.byte(),
          events: record.uint(),
          group: record.uint(),
        });
        checkLimit("locations", this.locations.size, this.path);
        break;
      case GlobalRecord.Region:
        this.addRegion(record);
        break;
      case GlobalRecord.Group:
        this.addGroup(record);
        break;
      case GlobalRecord.Comm:
        this.comms.set(record.uint(), { name: record.uint(), group: record.uint() });
        break;
      case GlobalRecord.InterComm:
        this.comms.set(record.uint(), { name: record.uint(), group: record.uint(), remoteGroup: record.uint() });
        break;
      default:
        this.addOther(type, record);
    }
  }

  private addOther(type: number, record: Cursor): void {
    switch (type) {
      case GlobalRecord.RmaWin: {
        const [id, , comm] = [record.uint(), record.uint(), record.uint()];
        this.windows.set(id, comm);
        break;
      }
      case GlobalRecord.MetricMember: {
        const [id, name] = [record.uint(), record.uint(), record.uint(), record.byte()];
        const [mode, , base] = [record.byte(), record.byte(), record.byte()];
        const scale = (base === 0 ? 2 : 10) ** Number(record.bigInt());
        this.metricMembers.set(id, { name, unit: record.uint(), accumulated: mode === ACCUMULATED_MODE, scale });
        break;
      }
      case GlobalRecord.MetricClass:
        this.metricClasses.set(
          record.uint(),
          Array.from({ length: record.byte() }, () => record.uint()),
        );
        break;
      case GlobalRecord.MetricInstance:
        this.metricInstances.set(record.uint(), record.uint());
        break;
      case GlobalRecord.Parameter:
        this.parameters.set(record.uint(), record.uint());
        break;
      case GlobalRecord.CallingContext: {
        const [id, region, , parent] = [record.uint(), record.uint(), record.uint(), record.uint()];
        this.callingContexts.set(id, { region, parent });
        break;
      }
      case GlobalRecord.IoHandle: {
        const [id] = [record.uint(), record.uint(), record.uint(), record.byte(), record.uint(), record.uint()];
        if (record.uint() >= 0) this.innerIoHandles.add(id);
      }
    }
  }

  private addRegion(record: Cursor): void {
    const [id, name, , oldType] = [record.uint(), record.uint(), record.uint(), record.byte()];
    const [file, line] = [record.uint(), record.uint(), record.uint()];
    const [canonicalName, role, paradigm, flags] = record.hasMore
      ? [record.uint(), record.byte(), record.byte(), record.uint()]
      : [name, OLD_ROLES[oldType] ?? RegionRole.Function, oldParadigm(oldType), 0];
    this.regions.set(id, { name, canonicalName, file, line, role, paradigm, isPhase: (flags & PHASE_FLAG) !== 0 });
  }

  private addGroup(record: Cursor): void {
    const [id, , oldType] = [record.uint(), record.uint(), record.byte()];
    const members = Array.from({ length: record.count() }, () => locationId(record));
    const [type, paradigm, flags] = record.hasMore
      ? [record.byte(), record.byte(), record.uint()]
      : [OLD_GROUP_TYPES[oldType] ?? 0, Otf2Paradigm.MPI, 0];
    if (type === GroupType.CommLocations) this.commLocations.set(paradigm, members);
    if (type !== GroupType.CommLocations || !this.groups.has(id))
      this.groups.set(id, { type, paradigm, flags, members });
  }
}

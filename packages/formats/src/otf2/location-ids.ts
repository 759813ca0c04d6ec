import type { ClockOffset } from "./clock.js";
import type { Cursor } from "./cursor.js";
import { LocalRecord, Mapping } from "./records.js";
import type { IdTables } from "./resolve.js";

const NO_PEERS = new Int32Array(0);

/** What the ids in one location's events mean: its local definitions, then the run's tables. */
export class LocationIds {
  offsets: ClockOffset[] = [];
  rank = 0;
  /** The communicator last selected, and the world rank of each of its peers. */
  communicator = -1;
  peers: Int32Array = NO_PEERS;
  private localComm = -2;
  private readonly mappings = new Map<number, Map<number, number>>();
  private readonly peersOfInter = new Map<number, Int32Array>();

  constructor(readonly tables: IdTables) {}

  begin(rank: number): void {
    this.offsets = [];
    this.rank = rank;
    this.localComm = -2;
    if (this.mappings.size > 0) this.mappings.clear();
    if (this.peersOfInter.size > 0) this.peersOfInter.clear();
  }

  addDefinition(type: number, record: Cursor): void {
    if (type === LocalRecord.ClockOffset) this.offsets.push({ time: record.fullUint64(), offset: record.bigInt() });
    if (type !== LocalRecord.MappingTable) return;
    const [mapping, count, isSparse] = [record.byte(), record.count(), record.byte() !== 0];
    const table = new Map<number, number>();
    for (let k = 0; k < count; k++) table.set(isSparse ? record.uint() : k, record.uint());
    this.mappings.set(mapping, table);
  }

  global(mapping: number, id: number): number {
    return this.mappings.get(mapping)?.get(id) ?? id;
  }

  region(id: number): number {
    return this.regionOfGlobal(this.global(Mapping.Region, id));
  }

  regionOfGlobal(id: number): number {
    return this.tables.regions.get(id) ?? this.tables.undefinedRegion;
  }

  /** Sets `communicator` and `peers`, or returns false if nothing defines the id. */
  selectComm(id: number): boolean {
    if (id !== this.localComm && !this.select(this.global(Mapping.Comm, id))) return false;
    this.localComm = id;
    return true;
  }

  /** As `selectComm`. False for a window that is not MPI's, such as Score-P uses for copies to a GPU. */
  selectWindow(id: number): boolean {
    this.localComm = -2;
    return this.select(this.tables.windows.get(this.global(Mapping.RmaWin, id)) ?? -1);
  }

  private select(comm: number): boolean {
    const communicator = this.tables.comms.get(comm);
    if (communicator === undefined) return false;
    const { ranks, remoteRanks } = this.tables.communicators[communicator];
    if (remoteRanks && !this.peersOfInter.has(communicator)) {
      this.peersOfInter.set(communicator, ranks.includes(this.rank) ? remoteRanks : ranks);
    }
    const members = remoteRanks ? (this.peersOfInter.get(communicator) as Int32Array) : ranks;
    this.communicator = communicator;
    this.peers = this.tables.peers.get(communicator) ?? (members.length > 0 ? members : Int32Array.of(this.rank));
    return true;
  }
}

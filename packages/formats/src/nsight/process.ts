import type { Location } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { Spool, type SpoolTable } from "../interleaved/spool.js";
import type { CommunicationKernel } from "../spans/communication-kernels.js";

/** A thread or a stream, with its calls as the tables give them. */
export class Track {
  readonly rows: Spool;
  /** The rows of its MPI calls; see mpi.ts. */
  readonly mpi: Spool;
  records = 0;
  launches = 0;

  constructor(
    readonly name: string,
    readonly kind: Location["kind"],
    tables: Tables,
  ) {
    this.rows = new Spool(tables.unsorted);
    this.mpi = new Spool(tables.mpi);
  }

  add(start: number, duration: number, region: number, note: number): void {
    this.rows.push(start);
    this.rows.push(duration);
    this.rows.push(region);
    this.rows.push(note);
  }
}

export interface Tables {
  readonly unsorted: SpoolTable;
  readonly mpi: SpoolTable;
}

/** One row of MPI_COMMUNICATORS. `identity` is the same on all members. */
export interface Membership {
  readonly handle: number;
  readonly since: number;
  readonly identity: string;
  readonly localRank: number;
  readonly size: number;
}

/** What an export holds of one process. */
export class Process {
  /** By thread id, and by device and stream. */
  readonly threads = new Map<number, Track>();
  readonly streams = new Map<number, Track>();
  /** NVTX ranges that need not nest. */
  ranges?: Track;
  readonly communicationKernels: CommunicationKernel[] = [];
  readonly memberships: Membership[] = [];
  /** The handles of the communicators that its calls name. */
  readonly handles = new Set<number>();

  constructor(
    readonly pid: number,
    private readonly path: string,
    private readonly tables: Tables,
  ) {}

  thread(id: number): Track {
    return this.threads.get(id) ?? this.addTrack(this.threads, id, `thread ${id}`, "thread");
  }

  /** Pages of unified memory move outside all streams, which is stream -1 here. */
  stream(device: number, id: number): Track {
    const key = device * 2 ** 33 + id;
    const known = this.streams.get(key);
    return known ?? this.addTrack(this.streams, key, `GPU ${device} ${id < 0 ? UNIFIED : `stream ${id}`}`, "device");
  }

  rangeTrack(): Track {
    this.ranges ??= new Track("NVTX ranges", "metric", this.tables);
    return this.ranges;
  }

  /** Its main thread comes first: the one that calls MPI, or else the one that drives the device. */
  tracks(): Track[] {
    const first = this.threads.get(this.pid);
    const weight = (track: Track): number => (track === first && track.launches > 0 ? Infinity : track.launches);
    const threads = [...this.threads.values()].sort(
      (a, b) => b.mpi.length - a.mpi.length || weight(b) - weight(a) || Number(b === first) - Number(a === first),
    );
    const streams = [...this.streams].sort((a, b) => a[0] - b[0]).map(([, track]) => track);
    const host = threads.length > 0 ? threads : [new Track("host", "thread", this.tables)];
    return [...host, ...streams, ...(this.ranges ? [this.ranges] : [])];
  }

  private addTrack(tracks: Map<number, Track>, key: number, name: string, kind: Location["kind"]): Track {
    checkLimit("locations", tracks.size + 1, this.path);
    const track = new Track(name, kind, this.tables);
    tracks.set(key, track);
    return track;
  }
}

export const UNIFIED = "unified memory";

import type { Paradigm, RegionTable } from "@rankscope/core";
import { checkLimit, isLaunchName } from "@rankscope/core/internal";
import { regionNamed } from "../names.js";
import { communicationOf } from "../spans/communication-kernels.js";
import { NO_NOTE, NoteKind, noteOf } from "../spans/notes.js";
import { type Database, type Field, NULL } from "./database.js";
import { MPI_FIELDS } from "./mpi.js";
import { Process, type Tables, type Track } from "./process.js";
import { processOf, type Session, threadOf } from "./sessions.js";

/** By CUPTI's kind of copy, as PyTorch names them. From `FIRST_UNIFIED` on they are pages of unified memory. */
const COPIES = "- HtoD DtoH HtoA AtoH AtoA AtoD DtoA DtoD HtoH PtoP HtoD DtoH DtoD".split(" ");
const FIRST_UNIFIED = 11;
/** NVTX's types of event: ranges that nest, and ranges that need not. */
const PUSH_POP = [59, 70];
const START_END = [60, 71];
/** PyTorch's emit_nvtx makes the name of every call unique. */
const CALL_NUMBERS = /, (seq|op_id|sizes|input_op_ids) = .*/s;
const MPI_TABLES = ["MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"];

/** Handles are often addresses. Their low 48 bits tell them apart, and fit a double. */
const handle = (column: string): Field => [column, "? & 0xffffffffffff"];
const ON_THREAD = ["start", "end", processOf("globalTid"), threadOf("globalTid")];
const ON_STREAM = ["start", "end", processOf("globalPid"), "deviceId", "streamId", "correlationId"];

interface Name {
  readonly region: number;
  readonly isLaunch: boolean;
  readonly operation?: string;
}

/** Sorts the rows of one export by process, and by thread or stream. */
export class ExportReader {
  readonly processes = new Map<number, Process>();
  /** Rows without a valid time or process. */
  malformed = 0;
  hasMpiRows = false;
  hostname?: string;
  private readonly strings = new Map<number, string>();
  private readonly names = new Map<number | string, Name>();

  constructor(
    private readonly database: Database,
    private readonly session: Session,
    private readonly regions: RegionTable,
    private readonly tables: Tables,
  ) {}

  async read(): Promise<void> {
    const { database } = this;
    await database.each("StringIds", ["id", "value"], ([id], text) => this.strings.set(id, text(1)));
    await database.each("TARGET_INFO_SYSTEM_ENV", ["name", "value"], (_, text) => {
      if (text(0) === "Hostname") this.hostname = text(1);
    });
    for (const process of this.session.ranks.keys()) this.process(process);
    // Of two calls with equal times, the one that is read first is the outer.
    await this.readRanges();
    const communicator = (await database.columnsOf("MPI_COMMUNICATORS")).includes("commHandle")
      ? "commHandle"
      : undefined;
    for (const table of MPI_TABLES) await this.readMpi(table, communicator);
    await this.readCommunicators(communicator ?? "commUid");
    await this.readRuntime();
    await this.readStreams();
  }

  private readRanges(): Promise<number> {
    return this.database.each("NVTX_EVENTS", [...ON_THREAD, "eventType", "textId", "text"], (row, text) => {
      const nests = PUSH_POP.includes(row[4]);
      if (!(nests || START_END.includes(row[4])) || !this.isValid(row)) return;
      const process = this.process(row[2]);
      const { region } = this.name(row[5] === NULL ? text(6).replace(CALL_NUMBERS, "") : row[5]);
      this.add(nests ? process.thread(row[3]) : process.rangeTrack(), row, region, NO_NOTE);
    });
  }

  /** A call has a row for each of its requests, and MPI_Sendrecv one for each direction. */
  private async readMpi(table: string, known: string | undefined): Promise<void> {
    const columns = await this.database.columnsOf(table);
    const communicator = known ?? (columns.includes("commUid") ? "commUid" : "commHandle");
    const peer = columns.includes("rootRank") ? "rootRank" : "remoteRank";
    const fields = [
      ...ON_THREAD,
      "textId",
      handle(communicator),
      peer,
      "tag",
      "size",
      "recvSize",
      handle("requestHandle"),
    ];
    const open = new Map<Track, { start: number; end: number; region: number; note: number }>();
    const close = (track: Track): void => {
      const call = open.get(track);
      if (call) track.add(call.start, durationOf(call.start, call.end), call.region, call.note);
    };
    const count = await this.database.each(table, fields, (row) => {
      if (!this.isValid(row)) return;
      const process = this.process(row[2]);
      const track = process.thread(row[3]);
      const { region } = this.name(row[4]);
      const call = open.get(track);
      const isSame = call?.start === row[0] && call.region === region;
      if (isSame) call.end = Math.max(call.end, row[1]);
      else {
        close(track);
        const note = noteOf(NoteKind.Mpi, track.mpi.length / MPI_FIELDS);
        open.set(track, { start: row[0], end: row[1], region, note });
      }
      if (row[5] !== NULL) process.handles.add(row[5]);
      track.records++;
      track.mpi.push(isSame ? -1 : region);
      track.mpi.push(row[0]);
      for (let field = 5; field < fields.length; field++) track.mpi.push(row[field]);
    });
    for (const track of open.keys()) close(track);
    this.hasMpiRows ||= count > 0;
  }

  private readCommunicators(column: string): Promise<number> {
    const processOfRank = new Map([...this.session.ranks].map(([process, rank]) => [rank, this.process(process)]));
    const fields = ["rank", "timestamp", handle(column), "localRank", "size", "groupRoot", "groupRootUid", "members"];
    const made = new Map<string, number>();
    return this.database.each("MPI_COMMUNICATORS", fields, (row, text) => {
      const [rank, since, own, localRank, size, root, uid] = row;
      // With nothing else to go by, it is the k-th communicator of these members.
      const alike = `${size} ${root} ${text(7)}`;
      const turn = made.get(`${rank} ${alike}`) ?? 0;
      made.set(`${rank} ${alike}`, turn + 1);
      const identity =
        column === "commUid" ? `${own} ${size}` : uid === NULL ? `${alike} ${turn}` : `${size} ${root} ${uid}`;
      if (localRank >= 0) processOfRank.get(rank)?.memberships.push({ handle: own, since, identity, localRank, size });
    });
  }

  private readRuntime(): Promise<number> {
    return this.database.each("CUPTI_ACTIVITY_KIND_RUNTIME", [...ON_THREAD, "nameId", "correlationId"], (row) => {
      if (!this.isValid(row)) return;
      const track = this.process(row[2]).thread(row[3]);
      const { region, isLaunch } = this.name(row[4], "device");
      if (isLaunch) track.launches++;
      this.add(track, row, region, isLaunch && row[5] > 0 ? noteOf(NoteKind.Launch, row[5]) : NO_NOTE);
    });
  }

  private async readStreams(): Promise<void> {
    const { database } = this;
    // Kokkos and others launch all their kernels through one template, so the short name would not tell them apart.
    await database.each("CUPTI_ACTIVITY_KIND_KERNEL", [...ON_STREAM, "demangledName", "shortName"], (row) =>
      this.addWork(row, row[6] === NULL ? row[7] : row[6]),
    );
    const copies = COPIES.map((copy, kind) => `Memcpy ${copy}${kind >= FIRST_UNIFIED ? " (unified memory)" : ""}`);
    await database.each("CUPTI_ACTIVITY_KIND_MEMCPY", [...ON_STREAM, "copyKind"], (row) => {
      if (row[6] >= FIRST_UNIFIED) row[4] = -1;
      this.addWork(row, (row[6] > 0 && copies[row[6]]) || "Memcpy");
    });
    await database.each("CUPTI_ACTIVITY_KIND_MEMSET", ON_STREAM, (row) => this.addWork(row, "Memset"));
    await database.each("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", [...ON_STREAM, "graphId"], (row) =>
      this.addWork(row, `CUDA graph ${row[6]}`),
    );
  }

  private addWork(row: Float64Array, name: number | string): void {
    if (!this.isValid(row)) return;
    const process = this.process(row[2]);
    const { region, operation } = this.name(name, "device");
    const launch = row[5] > 0 ? row[5] : -1;
    let note = launch < 0 ? NO_NOTE : noteOf(NoteKind.Launch, launch);
    if (operation && row[1] !== NULL) {
      const kernel = { group: "", operation, start: row[0], end: row[1], launch, collective: -1 };
      note = noteOf(NoteKind.CommunicationKernel, process.communicationKernels.push(kernel) - 1);
    }
    this.add(process.stream(Math.max(0, row[3]), row[4] === NULL ? 0 : row[4]), row, region, note);
  }

  private add(track: Track, row: Float64Array, region: number, note: number): void {
    track.records++;
    track.add(row[0], durationOf(row[0], row[1]), region, note);
  }

  private isValid(row: Float64Array): boolean {
    const isValid = row[0] > NULL && row[1] < -NULL && (row[1] === NULL || row[1] >= row[0]) && row[2] !== NULL;
    if (!isValid) this.malformed++;
    return isValid;
  }

  private process(id: number): Process {
    let process = this.processes.get(id);
    if (!process) {
      checkLimit("locations", this.processes.size + 1, this.session.path);
      process = new Process(id % 2 ** 24, this.session.path, this.tables);
      this.processes.set(id, process);
    }
    return process;
  }

  /** `key` is the text, or its id in StringIds. */
  private name(key: number | string, paradigm?: Paradigm): Name {
    let name = this.names.get(key);
    if (!name) {
      const written = typeof key === "string" ? key : (this.strings.get(key) ?? "");
      checkLimit("nameLength", written.length, this.session.path);
      // A runtime's function carries the version of CUDA that brought it.
      const text = written.replace(paradigm ? /_v\d{4,}$/ : CALL_NUMBERS, "");
      const region = this.regions.add(regionNamed(text, { paradigm }));
      name = { region, isLaunch: isLaunchName(text), operation: communicationOf(text) };
      this.names.set(key, name);
    }
    return name;
  }
}

/** A call without an end was still running when the recording stopped. */
const durationOf = (start: number, end: number): number => (end === NULL ? Number.POSITIVE_INFINITY : end - start);

// SQLite's own WebAssembly build, reading through `Files`. Its reads cannot wait, so one that finds its piece of the
// file missing fails, and the statement is run again once the piece is there.
import { InputError, type OpenFile } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import initialise, { type Sqlite3Static } from "@sqlite.org/sqlite-wasm";

const PIECE_BYTES = 1 << 20;
const KEPT_PIECES = 16;
export const VFS = "rankscope";

/** The pieces of a file that are in memory, the last used last. */
export class Pieces {
  /** The piece that a read has asked for in vain, or -1. */
  missing = -1;
  private readonly loaded = new Map<number, Uint8Array>();
  private spare?: ArrayBufferLike;

  constructor(readonly file: OpenFile) {}

  /** False if a piece is missing. Pages never lie across two pieces. */
  copy(position: number, into: Uint8Array): boolean {
    const index = Math.floor(position / PIECE_BYTES);
    const piece = this.loaded.get(index);
    if (!piece) this.missing = index;
    else {
      this.loaded.delete(index);
      this.loaded.set(index, piece);
      const start = position - index * PIECE_BYTES;
      into.fill(0).set(piece.subarray(start, start + into.length));
    }
    return piece !== undefined;
  }

  async load(): Promise<void> {
    const piece = new Uint8Array(this.spare ?? new ArrayBuffer(PIECE_BYTES));
    this.spare = undefined;
    this.loaded.set(this.missing, piece.subarray(0, await this.file.read(piece, this.missing * PIECE_BYTES)));
    this.missing = -1;
  }

  /** Only after a statement has got on, or one that needs many pieces at once never would. */
  trim(): void {
    for (const [index, piece] of this.loaded) {
      if (this.loaded.size <= KEPT_PIECES) break;
      this.loaded.delete(index);
      this.spare = piece.buffer;
    }
  }
}

/** The files that SQLite may open, by the name that it is given. */
export const offered = new Map<string, Pieces>();

/** The package's types leave out the `$` of most members of its C structures. */
const withMembers = <T extends object>(struct: T, members: object): T => Object.assign(struct, members);

function installVfs({ capi, wasm, vfs }: Sqlite3Static): void {
  const open = new Map<number, Pieces>();
  const ok = (): number => 0;
  const answer = (pointer: number, value: number | bigint): number => {
    wasm.poke(pointer, value as number, typeof value === "bigint" ? "i64" : "i32");
    return 0;
  };
  const io = withMembers(new capi.sqlite3_io_methods(), { $iVersion: 1 });
  const methods: Parameters<typeof vfs.installVfs>[0] = {
    io: {
      struct: io,
      methods: {
        xClose: (file) => Number(!open.delete(file)),
        xRead: (file, buffer, length, position) =>
          open.get(file)?.copy(Number(position), wasm.heap8u().subarray(buffer, buffer + length))
            ? 0
            : capi.SQLITE_IOERR_READ,
        xFileSize: (file, size) => answer(size, BigInt(open.get(file)?.file.size ?? 0)),
        xLock: ok,
        xUnlock: ok,
        xCheckReservedLock: (_, isLocked) => answer(isLocked, 0),
        xFileControl: () => capi.SQLITE_NOTFOUND,
        xDeviceCharacteristics: () => capi.SQLITE_IOCAP_IMMUTABLE,
      },
    },
    vfs: {
      name: VFS,
      struct: withMembers(new capi.sqlite3_vfs(), { $iVersion: 1, $szOsFile: 8, $mxPathname: 64 }),
      methods: {
        xOpen(_, name, file, __, flags) {
          const pieces = offered.get((name && wasm.cstrToJs(name)) || "");
          // The first member of an open file points to its methods.
          wasm.pokePtr(file, pieces ? io.pointer : 0);
          if (!pieces) return capi.SQLITE_CANTOPEN;
          open.set(file, pieces);
          return flags ? answer(flags, capi.SQLITE_OPEN_READONLY) : 0;
        },
        xAccess: (_, __, ___, exists) => answer(exists, 0),
        xFullPathname: (_, name, room, full) => Number(wasm.cstrncpy(full, name, room) >= room),
      },
    },
  };
  vfs.installVfs(methods);
}

let library: Promise<Sqlite3Static> | undefined;

async function start(): Promise<Sqlite3Static> {
  const sqlite = await initialise({ printErr: () => undefined });
  // It would log every read that has to be tried again.
  Object.assign(sqlite.config, { warn: () => undefined });
  installVfs(sqlite);
  return sqlite;
}

export async function loadSqlite(path: string): Promise<Sqlite3Static> {
  library ??= start();
  try {
    return await library;
  } catch (error) {
    throw new InputError(
      `${path}: SQLite, which reads this file, could not start (${messageOf(error)}). Under "ulimit -v", ` +
        "start Node 20.15 or later with --disable-wasm-trap-handler.",
    );
  }
}

import { type Files, InputError } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import type { Database as Connection, Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { loadSqlite, offered, Pieces, VFS } from "./sqlite.js";

/** The C functions that run for each row. Their JavaScript wrappers take several times as long. */
interface RowFunctions {
  sqlite3_step(statement: number): number;
  sqlite3_column_double(statement: number, column: number): number;
}

/** What is read of a table: a column, or an expression in which `?` stands for it. */
export type Field = string | readonly [column: string, expression: string];

/** Stands for NULL and for a column that this version of the table lacks. It is below every real value. */
export const NULL = -(2 ** 53);

/** Gets a row's fields as numbers, in an array that is reused, and a way to get one as text. */
export type RowVisitor = (row: Float64Array, text: (field: number) => string) => void;

let opened = 0;

/** An SQLite file, of which whole tables are read in the order of their rows. */
export class Database {
  private constructor(
    private readonly path: string,
    private readonly sqlite: Sqlite3Static,
    private readonly pieces: Pieces,
    private readonly connection: Connection,
  ) {}

  static async use<T>(files: Files, path: string, read: (database: Database) => Promise<T>): Promise<T> {
    const sqlite = await loadSqlite(path);
    const pieces = new Pieces(await files.open(path));
    const filename = `file-${opened++}`;
    let connection: Connection | undefined;
    offered.set(filename, pieces);
    try {
      pieces.missing = 0;
      await pieces.load();
      connection = new sqlite.oo1.DB({ filename, flags: "r", vfs: VFS });
      return await read(new Database(path, sqlite, pieces, connection));
    } finally {
      connection?.close();
      offered.delete(filename);
      pieces.file.close();
    }
  }

  /** None if there is no such table. A view is none either, since it could compute for ever. */
  async columnsOf(table: string): Promise<string[]> {
    const sql = "SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name = ?";
    return (await this.retry(() => this.connection.selectValues(sql, [table]))) as string[];
  }

  /** Returns how many rows there were, which is 0 for a table that the file lacks. */
  async each(table: string, fields: readonly Field[], visit: RowVisitor): Promise<number> {
    const columns = await this.columnsOf(table);
    if (columns.length === 0) return 0;
    const list = fields.map((field) => {
      const [column, expression] = typeof field === "string" ? [field, "?"] : field;
      return columns.includes(column) ? `ifnull(${expression.replace("?", `"${column}"`)}, ${NULL})` : `${NULL}`;
    });
    const { capi, wasm } = this.sqlite;
    const { sqlite3_step: step, sqlite3_column_double: numberAt } = wasm.exports as unknown as RowFunctions;
    const statement = await this.retry(() =>
      this.connection.prepare(`SELECT ${list.join(", ")}, rowid FROM ${table} WHERE rowid > ? ORDER BY rowid`),
    );
    const pointer = statement.pointer as number;
    const row = new Float64Array(fields.length + 1).fill(NULL);
    const text = (field: number): string => (row[field] === NULL ? "" : capi.sqlite3_column_text(pointer, field));
    let count = 0;
    try {
      await this.retry(() => {
        capi.sqlite3_reset(pointer);
        capi.sqlite3_bind_double(pointer, 1, row[fields.length]);
        const before = count;
        let code = step(pointer);
        for (; code === capi.SQLITE_ROW; code = step(pointer), count++) {
          for (let field = 0; field < row.length; field++) row[field] = numberAt(pointer, field);
          visit(row, text);
        }
        if (count > before) this.pieces.trim();
        if (code !== capi.SQLITE_DONE) throw new this.sqlite.SQLite3Error(capi.sqlite3_errstr(code));
      });
    } finally {
      statement.finalize();
    }
    return count;
  }

  private async retry<T>(attempt: () => T): Promise<T> {
    for (;;) {
      try {
        return attempt();
      } catch (error) {
        if (!(error instanceof this.sqlite.SQLite3Error)) throw error;
        if (this.pieces.missing < 0) {
          const cause = messageOf(error).replace(/^.*: /, "");
          throw new InputError(`${this.path}: it is cut short or damaged (${cause}). Copy or export it again.`);
        }
      }
      await this.pieces.load();
    }
  }
}

// `node:sqlite`.

import { lackingFunction } from "../lacking.js";
import { toBytes } from "./bytes.js";
import { callExtras } from "./extras.js";
import { locate, type Path } from "./fs/common.js";
import { closeSync, openSync, readSync } from "./fs/files.js";

type Cell = null | number | string | { integer?: string; blob?: string };
type Description = { columns: string[]; parameters: (string | null)[]; readOnly: boolean };
type Rows = { columns: string[]; rows: Cell[][]; changes: number; lastInsertRowid: string; inTransaction: boolean };
type Options = {
  open?: boolean;
  readOnly?: boolean;
  enableForeignKeyConstraints?: boolean;
  readBigInts?: boolean;
  returnArrays?: boolean;
};

function call<Result>(name: string, parameters: unknown): Result {
  try {
    return callExtras<Result>(`sqlite.${name}`, parameters);
  } catch (error) {
    const [, errcode, message] = /^(\d+) (.*)/s.exec((error as Error).message) ?? [];
    throw errcode ? Object.assign(new Error(message), { code: "ERR_SQLITE_ERROR", errcode: Number(errcode) }) : error;
  }
}

function toCell(value: unknown): Cell {
  if (typeof value === "bigint") return { integer: String(value) };
  if (ArrayBuffer.isView(value)) return { blob: toBytes(value).toBase64() };
  if (value === null || typeof value === "number" || typeof value === "string") return value;
  throw Object.assign(new TypeError("Provided value cannot be bound to SQLite parameter."), {
    code: "ERR_INVALID_ARG_TYPE",
  });
}

export class DatabaseSync {
  id: number | undefined;
  isTransaction = false;
  readonly #path: string;

  constructor(
    path: Path,
    readonly options: Options = {},
  ) {
    this.#path = path === ":memory:" || path === "" ? ":memory:" : locate(path);
    if (options.open !== false) this.open();
  }

  get isOpen(): boolean {
    return this.id !== undefined;
  }

  open(): void {
    const { readOnly = false, enableForeignKeyConstraints = true } = this.options;
    // A refusal then reads as any other, and the user is offered the grant.
    if (this.#path !== ":memory:") closeSync(openSync(this.#path, readOnly ? "r" : "a"));
    this.id = call("open", { path: this.#path, readOnly });
    // Without shared memory, a database with a write-ahead log opens only for one connection.
    if (this.#hasLog()) this.exec("pragma locking_mode = exclusive");
    this.exec(`pragma foreign_keys = ${Number(enableForeignKeyConstraints)}`);
  }

  #hasLog(): boolean {
    if (this.#path === ":memory:") return false;
    const [descriptor, version] = [openSync(this.#path), new Uint8Array(1)];
    readSync(descriptor, version, 0, 1, 18);
    closeSync(descriptor);
    return version[0] === 2;
  }

  /** Runs an operation on this database. */
  call<Result>(name: string, query: object): Result {
    if (!this.isOpen) throw Object.assign(new Error("database is not open"), { code: "ERR_INVALID_STATE" });
    return call(name, { id: this.id, ...query });
  }

  exec(sql: string): unknown {
    this.isTransaction = this.call("exec", { sql });
    return undefined;
  }

  prepare(sql: string): StatementSync {
    return new StatementSync(this, sql);
  }

  location(): string | null {
    return this.#path === ":memory:" ? null : this.#path;
  }

  close(): void {
    if (this.isOpen) call("close", this.id);
    this.id = undefined;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

// SQLite runs in another component, which cannot call back.
for (const name of ["function", "aggregate", "createSession", "loadExtension"]) {
  Reflect.set(DatabaseSync.prototype, name, lackingFunction(`SQLite's ${name}`));
}

export class StatementSync {
  readonly description: Description;
  #readsBigInts: boolean;
  #returnsArrays: boolean;

  constructor(
    readonly database: DatabaseSync,
    readonly sourceSQL: string,
  ) {
    this.description = database.call("describe", { sql: sourceSQL });
    this.#readsBigInts = database.options.readBigInts === true;
    this.#returnsArrays = database.options.returnArrays === true;
  }

  setReadBigInts(enabled: boolean): void {
    this.#readsBigInts = enabled;
  }

  setReturnArrays(enabled: boolean): void {
    this.#returnsArrays = enabled;
  }

  /** Bare names are always taken, and unknown ones passed over. */
  setAllowBareNamedParameters(): void {}
  setAllowUnknownNamedParameters(): void {}

  columns(): object[] {
    return this.description.columns.map((name) => ({ name }));
  }

  #execute(args: unknown[]): Rows {
    const isNamed = (value: unknown): boolean =>
      typeof value === "object" && value !== null && !ArrayBuffer.isView(value);
    const named = (args.find(isNamed) ?? {}) as Record<string, unknown>;
    const rest = args.filter((value) => !isNamed(value));
    const values = this.description.parameters.map((name) => {
      if (name && name[0] !== "?") return toCell(named[name] ?? named[name.slice(1)] ?? null);
      return rest.length > 0 ? toCell(rest.shift()) : null;
    });
    if (rest.length > 0) throw Object.assign(new RangeError("column index out of range"), { code: "ERR_SQLITE_ERROR" });
    const result = this.database.call<Rows>("run", { sql: this.sourceSQL, values });
    this.database.isTransaction = result.inTransaction;
    return result;
  }

  #read(cell: Cell): unknown {
    if (cell === null || typeof cell !== "object") return cell;
    if (cell.blob !== undefined) return Uint8Array.fromBase64(cell.blob);
    return this.#readsBigInts ? BigInt(cell.integer ?? 0) : Number(cell.integer);
  }

  run(...args: unknown[]): object {
    const { changes, lastInsertRowid } = this.#execute(args);
    return {
      changes: this.#read({ integer: String(changes) }),
      lastInsertRowid: this.#read({ integer: lastInsertRowid }),
    };
  }

  all(...args: unknown[]): unknown[] {
    const { columns, rows } = this.#execute(args);
    return rows.map((row) => {
      const values = row.map((cell) => this.#read(cell));
      return this.#returnsArrays ? values : Object.fromEntries(columns.map((name, index) => [name, values[index]]));
    });
  }

  get(...args: unknown[]): unknown {
    return this.all(...args)[0];
  }

  iterate(...args: unknown[]): Iterator<unknown> {
    return this.all(...args).values();
  }
}

// Stands in for npm's `better-sqlite3`, which is a native addon, on top of `node:sqlite`.

import { asBuffer } from "./buffer.js";
import { statSync } from "./fs/tree.js";
import { DatabaseSync, type StatementSync } from "./sqlite.js";

type Work = (...args: unknown[]) => unknown;

const CODES: Record<number, string> = {
  5: "BUSY",
  8: "READONLY",
  11: "CORRUPT",
  14: "CANTOPEN",
  19: "CONSTRAINT",
  26: "NOTADB",
  275: "CONSTRAINT_CHECK",
  787: "CONSTRAINT_FOREIGNKEY",
  1299: "CONSTRAINT_NOTNULL",
  1555: "CONSTRAINT_PRIMARYKEY",
  2067: "CONSTRAINT_UNIQUE",
};

class SqliteError extends Error {
  override readonly name = "SqliteError";

  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

function translated<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const { errcode, message } = error as Error & { errcode?: number };
    throw errcode ? new SqliteError(message, `SQLITE_${CODES[errcode] ?? CODES[errcode & 255] ?? "ERROR"}`) : error;
  }
}

class Statement {
  readonly reader: boolean;
  readonly source: string;
  readonly #inner: StatementSync;
  #bound: unknown[] = [];
  #shape: "object" | "raw" | "pluck" = "object";

  constructor(inner: StatementSync) {
    this.#inner = inner;
    this.source = inner.sourceSQL;
    this.reader = inner.description.columns.length > 0;
  }

  #arguments(args: unknown[]): unknown[] {
    return [...this.#bound, ...args].flat().map((value) => value ?? null);
  }

  run(...args: unknown[]): object {
    return translated(() => this.#inner.run(...this.#arguments(args)));
  }

  all(...args: unknown[]): unknown[] {
    this.#inner.setReturnArrays(true);
    const rows = translated(() => this.#inner.all(...this.#arguments(args))) as unknown[][];
    const { columns } = this.#inner.description;
    return rows.map((row) => {
      const values = row.map((value) => (value instanceof Uint8Array ? asBuffer(value) : value));
      if (this.#shape !== "object") return this.#shape === "raw" ? values : values[0];
      return Object.fromEntries(columns.map((name, index) => [name, values[index]]));
    });
  }

  get(...args: unknown[]): unknown {
    return this.all(...args)[0];
  }

  iterate(...args: unknown[]): Iterator<unknown> {
    return this.all(...args).values();
  }

  bind(...args: unknown[]): this {
    this.#bound = args;
    return this;
  }

  raw(isOn = true): this {
    this.#shape = isOn ? "raw" : "object";
    return this;
  }

  pluck(isOn = true): this {
    this.#shape = isOn ? "pluck" : "object";
    return this;
  }

  safeIntegers(isOn = true): this {
    this.#inner.setReadBigInts(isOn);
    return this;
  }

  columns(): object[] {
    return this.#inner.columns();
  }
}

class Connection {
  readonly memory: boolean;
  readonly readonly: boolean;
  readonly function: unknown;
  readonly loadExtension: unknown;
  readonly #inner: DatabaseSync;

  constructor(
    readonly name = ":memory:",
    options: { readonly?: boolean; fileMustExist?: boolean } = {},
  ) {
    this.memory = name === ":memory:" || name === "";
    this.readonly = options.readonly === true;
    if (options.fileMustExist && !this.memory) statSync(name);
    this.#inner = translated(() => new DatabaseSync(name, { readOnly: this.readonly }));
    this.function = Reflect.get(this.#inner, "function");
    this.loadExtension = Reflect.get(this.#inner, "loadExtension");
  }

  get open(): boolean {
    return this.#inner.isOpen;
  }

  get inTransaction(): boolean {
    return this.#inner.isTransaction;
  }

  prepare(sql: string): Statement {
    return new Statement(translated(() => this.#inner.prepare(sql)));
  }

  exec(sql: string): this {
    translated(() => this.#inner.exec(sql));
    return this;
  }

  pragma(text: string, options?: { simple?: boolean }): unknown {
    const statement = this.prepare(`pragma ${text}`);
    return options?.simple ? statement.pluck().get() : statement.all();
  }

  transaction(work: Work): Work {
    const database = this;
    const inMode = (mode: string): Work =>
      function (this: unknown, ...args: unknown[]): unknown {
        const [begin, commit, undo] = database.inTransaction
          ? ["savepoint nested", "release nested", "rollback to nested; release nested"]
          : [`begin ${mode}`, "commit", "rollback"];
        database.exec(begin);
        try {
          const result = work.apply(this, args);
          database.exec(commit);
          return result;
        } catch (error) {
          // SQLite may have rolled back by itself.
          if (database.exec("").inTransaction) database.exec(undo);
          throw error;
        }
      };
    return Object.assign(inMode(""), {
      deferred: inMode("deferred"),
      immediate: inMode("immediate"),
      exclusive: inMode("exclusive"),
    });
  }

  close(): this {
    this.#inner.close();
    return this;
  }
}

/** A function, as it is called both with `new` and without. */
function Database(name?: string, options?: object): Connection {
  return new Connection(name, options);
}

export default Object.assign(Database, { prototype: Connection.prototype, SqliteError });

// Paths, errors and records, as `fs` takes and gives them.

import { fileURLToPath } from "node:url";
import { native, type Stat } from "#boot";
import { redirect } from "../../places.js";
import type { Encoding } from "../bytes.js";

export type Path = string | URL | Uint8Array;
export type TextOptions = Encoding | { encoding?: Encoding; flag?: string | number };

/** By WASI's number. The host's refusals are `EPERM` there, and `EACCES` to Node. */
const ERRORS: Record<string, [code: string, meaning: string]> = {
  2: ["EACCES", "permission denied"],
  8: ["EBADF", "bad file descriptor"],
  10: ["EBUSY", "resource busy or locked"],
  19: ["EDQUOT", "disk quota exceeded"],
  20: ["EEXIST", "file already exists"],
  28: ["EINVAL", "invalid argument"],
  31: ["EISDIR", "illegal operation on a directory"],
  32: ["ELOOP", "too many symbolic links encountered"],
  37: ["ENAMETOOLONG", "name too long"],
  44: ["ENOENT", "no such file or directory"],
  51: ["ENOSPC", "no space left on device"],
  54: ["ENOTDIR", "not a directory"],
  55: ["ENOTEMPTY", "directory not empty"],
  63: ["EACCES", "permission denied"],
  69: ["EROFS", "read-only file system"],
  75: ["EXDEV", "cross-device link not permitted"],
};

export function systemError(code: string, syscall: string, path?: unknown): Error {
  const meaning = Object.values(ERRORS).find(([name]) => name === code)?.[1] ?? "input/output error";
  const where = path === undefined ? {} : { path: String(path) };
  return Object.assign(
    new Error(`${code}: ${meaning}, ${syscall}${where.path ? ` '${where.path}'` : ""}`),
    { code, syscall },
    where,
  );
}

/** Runs a native call, and makes its failure look like Node's. */
export function attempt<Result>(syscall: string, path: unknown, call: () => Result): Result {
  try {
    return call();
  } catch (error) {
    const code = codeOf(error);
    throw /^\d+$/.test(code ?? "") ? systemError(ERRORS[String(code)]?.[0] ?? "EIO", syscall, path) : error;
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** The absolute path that the host is asked for. */
export function locate(path: Path): string {
  if (typeof path !== "string" && !(path instanceof Uint8Array || path instanceof URL)) {
    throw Object.assign(new TypeError(`A path must be a string, Buffer or URL, not ${typeof path}`), {
      code: "ERR_INVALID_ARG_TYPE",
    });
  }
  const text = typeof path === "string" ? path : path instanceof Uint8Array ? native.decode(path) : fileURLToPath(path);
  if (text === "") throw systemError("ENOENT", "open", text);
  return redirect(text[0] === "/" ? text : `${native.workspaceFolder}/${text}`);
}

export function textOptions(options: TextOptions): { encoding?: Encoding; flag?: string | number } {
  return typeof options === "string" ? { encoding: options } : (options ?? {});
}

class Kind {
  readonly #type: number;

  constructor(type: number) {
    this.#type = type;
  }

  isFile(): boolean {
    return this.#type === 0o100000;
  }

  isDirectory(): boolean {
    return this.#type === 0o040000;
  }

  isSymbolicLink(): boolean {
    return this.#type === 0o120000;
  }
}

// The host does not open these for a guest.
for (const name of ["isBlockDevice", "isCharacterDevice", "isFIFO", "isSocket"])
  Reflect.set(Kind.prototype, name, () => false);

export class Dirent extends Kind {
  constructor(
    readonly name: string,
    type: number,
    readonly parentPath: string,
  ) {
    super(type);
  }
}

/** WASI has no owners, permissions or inode numbers; a file appears private to the user. */
export class Stats extends Kind {
  readonly mode: number;
  readonly size: number;
  readonly atimeMs: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly birthtimeMs: number;
  readonly dev = 0;
  readonly ino = 0;
  readonly nlink = 1;

  constructor([type, size, accessed, modified, created]: Stat) {
    super(type);
    this.mode = type | (this.isDirectory() ? 0o700 : 0o600);
    this.size = size;
    this.atimeMs = accessed;
    this.mtimeMs = modified;
    this.ctimeMs = this.birthtimeMs = created;
  }

  get atime(): Date {
    return new Date(Number(this.atimeMs));
  }

  get mtime(): Date {
    return new Date(Number(this.mtimeMs));
  }

  get ctime(): Date {
    return new Date(Number(this.ctimeMs));
  }

  get birthtime(): Date {
    return new Date(Number(this.birthtimeMs));
  }
}

/** The record for `stat`. With `bigint`, every number is one, and each time also comes in nanoseconds. */
export function toStats(stat: Stat, options?: { bigint?: boolean }): Stats {
  const stats = new Stats(stat);
  if (!options?.bigint) return stats;
  for (const [name, value] of Object.entries(stats)) {
    Reflect.set(stats, name, BigInt(Math.floor(value)));
    if (name.endsWith("Ms")) Reflect.set(stats, name.replace(/Ms$/, "Ns"), BigInt(Math.round(value * 1e3)) * 1000n);
  }
  return stats;
}

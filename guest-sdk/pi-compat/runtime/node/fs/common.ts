// Paths, errors and records, as `fs` takes and gives them.

import { fileURLToPath } from "node:url";
import { native, type Stat } from "#boot";
import { request } from "../../host.js";
import { isGrantedNow } from "../../offers.js";
import { sessionCopy } from "../../pi/session-file.js";
import { redirect } from "../../places.js";
import type { Encoding } from "../bytes.js";

export type Path = string | URL | Uint8Array;
export type TextOptions = Encoding | { encoding?: Encoding; flag?: string | number; mode?: Mode };
export type Mode = number | string;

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

const READING = /^(access|l?stat|scandir|readlink|realpath)$/;

/** Runs a native call, and makes its failure look like Node's. After a refusal that the user lifts, it runs again. */
export function attempt<Result>(
  syscall: string,
  path: unknown,
  call: () => Result,
  writes = !READING.test(syscall),
): Result {
  for (;;) {
    try {
      return call();
    } catch (error) {
      const number = codeOf(error) ?? "";
      if (!/^\d+$/.test(number)) throw error;
      const code = ERRORS[number]?.[0] ?? "EIO";
      const isNamed = path !== undefined && typeof path !== "number";
      if (code === "EACCES" && isNamed && isGrantedNow({ [writes ? "write" : "read"]: locate(path as Path) })) continue;
      throw systemError(code, syscall, path);
    }
  }
}

/** The same as `locate`, but the session's own file is read from a copy. */
export function locateToRead(path: Path): string {
  const real = locate(path);
  return real.endsWith(".jsonl") ? (sessionCopy(real) ?? real) : real;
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

export function textOptions(options: TextOptions): { encoding?: Encoding; flag?: string | number; mode?: Mode } {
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

/** WASI has no owners, permissions or inode numbers, so the host is asked for those when one is read. */
export class Stats extends Kind {
  declare readonly mode: number;
  readonly size: number;
  readonly atimeMs: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly birthtimeMs: number;

  constructor(
    [type, size, accessed, modified, created]: Stat,
    path?: string,
    convert: (value: number) => unknown = Number,
  ) {
    super(type);
    let facts: Record<string, number> | undefined;
    const find = (): Record<string, number> => {
      const usual = { mode: type | (this.isFile() ? 0o644 : 0o755), nlink: 1 };
      // A link, or a folder above a granted one.
      if (
        path === undefined ||
        this.isSymbolicLink() ||
        (this.isDirectory() && `${native.workspaceFolder}/`.startsWith(`${path}/`))
      )
        return usual;
      try {
        return { ...request("file.status", { path }) };
      } catch {
        // It has gone since.
        return usual;
      }
    };
    for (const name of ["mode", "uid", "gid", "dev", "ino", "nlink"]) {
      const get = (): unknown => {
        facts ??= find();
        return convert(facts[name] ?? 0);
      };
      const set = (value: unknown): unknown => Object.defineProperty(this, name, { value, writable: true });
      Object.defineProperty(this, name, { get, set, configurable: true });
    }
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
export function toStats(stat: Stat, path: string | undefined, options?: { bigint?: boolean }): Stats {
  const stats = new Stats(stat, path, options?.bigint ? BigInt : Number);
  if (!options?.bigint) return stats;
  for (const [name, value] of Object.entries(stats)) {
    Reflect.set(stats, name, BigInt(Math.floor(value)));
    if (name.endsWith("Ms")) Reflect.set(stats, name.replace(/Ms$/, "Ns"), BigInt(Math.round(value * 1e3)) * 1000n);
  }
  return stats;
}

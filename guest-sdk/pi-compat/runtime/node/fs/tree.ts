// The synchronous functions on names and folders.

import { dirname, join, resolve } from "node:path";
import { native } from "#boot";
import { request } from "../../host.js";
import { programName } from "../../places.js";
import {
  attempt,
  codeOf,
  Dirent,
  locate,
  locateToRead,
  type Mode,
  type Path,
  type Stats,
  systemError,
  toStats,
} from "./common.js";
import { chmodSync, copyFileSync } from "./files.js";
import { glob } from "./glob.js";

type StatOptions = { throwIfNoEntry?: boolean; bigint?: boolean };
const EXECUTABLE = 1;
const MOST_LINKS = 40;

function stat(path: Path, follow: boolean, options?: StatOptions): Stats | undefined {
  try {
    return toStats(
      attempt(follow ? "stat" : "lstat", path, () => native.stat(locateToRead(path), follow)),
      locate(path),
      options,
    );
  } catch (error) {
    if (options?.throwIfNoEntry === false && ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export const statSync = (path: Path, options?: StatOptions): Stats | undefined => stat(path, true, options);
export const lstatSync = (path: Path, options?: StatOptions): Stats | undefined => stat(path, false, options);

export function accessSync(path: Path, mode = 0): void {
  // Packages look for `/bin/bash` before they run it, and the host finds a granted program itself.
  const program = programName(String(path));
  if (program !== String(path) && request("grants.has", { capability: `exec:${program}` })) return;
  attempt("access", path, () => native.stat(locateToRead(path), true));
  if (mode & EXECUTABLE && !((statSync(path)?.mode ?? 0) & 0o111)) throw systemError("EACCES", "access", path);
}

export function existsSync(path: Path): boolean {
  try {
    accessSync(path);
    return true;
  } catch {
    return false;
  }
}

export function readdirSync(
  path: Path,
  options?: { withFileTypes?: boolean; recursive?: boolean },
): (string | Dirent)[] {
  const root = locate(path);
  const shown = typeof path === "string" ? path : root;
  const found: (string | Dirent)[] = [];
  const folders = [""];
  for (const folder of folders) {
    const entries = attempt("scandir", path, () => native.list(`${root}/${folder}`));
    for (const [name, type] of entries.sort(([left], [right]) => (left < right ? -1 : 1))) {
      const entry = new Dirent(name, type, folder ? join(shown, folder.slice(0, -1)) : shown);
      found.push(options?.withFileTypes ? entry : folder + name);
      if (options?.recursive && entry.isDirectory()) folders.push(`${folder}${name}/`);
    }
  }
  return found;
}

export const globSync = (...args: Parameters<typeof glob>): unknown[] => glob(...args);

export function opendirSync(path: Path): object {
  const entries = readdirSync(path, { withFileTypes: true });
  const next = (): unknown => entries.shift() ?? null;
  return {
    path,
    readSync: next,
    read: async () => next(),
    closeSync: () => void entries.splice(0),
    close: async () => void entries.splice(0),
    async *[Symbol.asyncIterator](): AsyncGenerator<unknown> {
      yield* entries.splice(0);
    },
  };
}

export function mkdirSync(path: Path, options?: { recursive?: boolean; mode?: Mode }): string | undefined {
  const make = (): void => {
    attempt("mkdir", path, () => native.makeFolder(real));
    if (options?.mode !== undefined) chmodSync(real, options.mode, 0o022);
  };
  const real = resolve(locate(path));
  let first: string | undefined;
  if (options?.recursive) {
    // Looking first spares a refusal for a folder that is there but may not be written.
    if (statSync(real, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    try {
      make();
      return real;
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      first = mkdirSync(dirname(real), options);
    }
  }
  make();
  return first;
}

export function mkdtempSync(prefix: string): string {
  const path = prefix + native.random(3).toHex();
  mkdirSync(path);
  return path;
}

export function unlinkSync(path: Path): void {
  attempt("unlink", path, () => native.removeFile(locate(path)));
}

export function rmdirSync(path: Path, options?: { recursive?: boolean }): void {
  if (options?.recursive) for (const name of readdirSync(path)) rmSync(`${locate(path)}/${name}`, options);
  attempt("rmdir", path, () => native.removeFolder(locate(path)));
}

export function rmSync(path: Path, options?: { recursive?: boolean; force?: boolean }): void {
  const stats = lstatSync(path, { throwIfNoEntry: !options?.force });
  if (!stats) return;
  if (!stats.isDirectory()) unlinkSync(path);
  else if (options?.recursive) rmdirSync(path, options);
  else throw systemError("EISDIR", "rm", path);
}

export function cpSync(
  from: Path,
  to: Path,
  options?: {
    recursive?: boolean;
    force?: boolean;
    errorOnExist?: boolean;
    filter?(from: string, to: string): boolean;
  },
): void {
  const [source, target] = [locate(from), locate(to)];
  if (options?.filter?.(source, target) === false) return;
  const isFolder = statSync(source)?.isDirectory();
  if (isFolder && !options?.recursive) throw systemError("EISDIR", "cp", from);
  mkdirSync(isFolder ? target : dirname(target), { recursive: true });
  if (isFolder) for (const name of readdirSync(source)) cpSync(`${source}/${name}`, `${target}/${name}`, options);
  else if (options?.force !== false || !existsSync(target)) copyFileSync(source, target);
  else if (options.errorOnExist) throw systemError("EEXIST", "cp", to);
}

export function renameSync(from: Path, to: Path): void {
  attempt("rename", from, () => native.rename(locate(from), locate(to)));
}

export function linkSync(from: Path, to: Path): void {
  attempt("link", from, () => native.link(locate(from), locate(to)));
}

export function symlinkSync(target: Path, path: Path): void {
  attempt("symlink", path, () => native.symlink(String(target), locate(path)));
}

export function readlinkSync(path: Path): string {
  return attempt("readlink", path, () => native.readLink(locate(path)));
}

export function realpathSync(path: Path): string {
  attempt("realpath", path, () => native.stat(locate(path), true));
  // The host gives these folders by their real paths, and what lies above them is not ours to look at.
  const known = [native.workspaceFolder, native.privateFolder, native.packageFolder, native.arguments[1]];
  const rest = locate(path).split("/");
  let real = "/";
  for (let links = 0; rest.length > 0; ) {
    const next = resolve(real, rest.shift() ?? "");
    if (known.some((folder) => `${folder}/`.startsWith(`${next}/`)) || !isLink(next)) real = next;
    else if (++links > MOST_LINKS) throw systemError("ELOOP", "realpath", path);
    else {
      const target = readlinkSync(next);
      if (target[0] === "/") real = "/";
      rest.unshift(...target.split("/"));
    }
  }
  return real;
}
realpathSync.native = realpathSync;

function isLink(path: string): boolean {
  try {
    return lstatSync(path)?.isSymbolicLink() ?? false;
  } catch {
    // A folder above a granted one.
    return false;
  }
}

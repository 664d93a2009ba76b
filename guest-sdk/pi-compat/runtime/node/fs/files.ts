// The synchronous functions on a file's contents.

import { native } from "#boot";
import { request } from "../../host.js";
import { type Data, type Encoding, fromBytes, toBytes } from "../bytes.js";
import constants from "../constants.js";
import {
  attempt,
  locate,
  locateToRead,
  type Mode,
  type Path,
  type Stats,
  systemError,
  type TextOptions,
  textOptions,
  toStats,
} from "./common.js";
import { existsSync } from "./tree.js";

type Position = number | bigint | null | undefined;
type Range = { offset?: number; length?: number; position?: Position };

/** Stands for `/dev/null`, since the host opens no devices. */
const NOWHERE = 2 ** 30;
const paths = new Map<unknown, string>();

/** The path that a descriptor was opened by, if it is one of an open file. */
export function pathOfDescriptor(descriptor: unknown): string | undefined {
  return paths.get(descriptor);
}

/** Node's flags in the letters of `native.open`. */
function modeOf(flags: string | number): string {
  if (typeof flags === "string") {
    return (
      ({ r: "r", w: "wct", a: "ac" }[flags[0]] ?? "") +
      (flags.includes("+") ? "rw" : "") +
      (flags.includes("x") ? "x" : "")
    );
  }
  const letters = { a: constants.O_APPEND, c: constants.O_CREAT, t: constants.O_TRUNC, x: constants.O_EXCL };
  return Object.entries(letters).reduce(
    (mode, [letter, bit]) => mode + (flags & bit ? letter : ""),
    ["r", "w", "rw"][flags & 3],
  );
}

const at = (position: Position): number | undefined =>
  position == null || position < 0 ? undefined : Number(position);

export function openSync(path: Path, flags: string | number = "r", mode?: Mode): number {
  const how = modeOf(flags ?? "r");
  const real = how === "r" ? locateToRead(path) : locate(path);
  if (real === "/dev/null") return NOWHERE;
  const isNew = mode !== undefined && how.includes("c") && !existsSync(real);
  const descriptor = attempt("open", path, () => native.open(real, how), how !== "r");
  paths.set(descriptor, real);
  if (isNew) chmodSync(real, mode, 0o022);
  return descriptor;
}

export function closeSync(descriptor: number): void {
  paths.delete(descriptor);
  if (descriptor !== NOWHERE) attempt("close", undefined, () => native.close(descriptor));
}

function withFile<Result>(
  file: Path | number,
  flags: string | number,
  act: (descriptor: number) => Result,
  mode?: Mode,
): Result {
  if (typeof file === "number") return act(file);
  const descriptor = openSync(file, flags, mode);
  try {
    return act(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readSync(
  descriptor: number,
  target: ArrayBufferView,
  start?: number | Range,
  count?: number,
  from?: Position,
): number {
  const range = start && typeof start === "object" ? start : { offset: start ?? 0, length: count, position: from };
  const { offset = 0, length = target.byteLength - offset, position } = range;
  const bytes = attempt("read", undefined, () => native.read(descriptor, length, at(position)));
  toBytes(target).set(bytes, offset);
  return bytes.length;
}

export function writeSync(
  descriptor: number,
  data: Data,
  first?: number | null,
  second?: number | Encoding,
  third?: Position,
): number {
  const isText = typeof data === "string";
  const start = first ?? 0;
  const bytes = isText
    ? toBytes(data, second as Encoding)
    : toBytes(data).subarray(start, typeof second === "number" ? start + second : undefined);
  if (descriptor === 1 || descriptor === 2) native.print(bytes);
  else if (descriptor !== NOWHERE)
    attempt("write", undefined, () => native.write(descriptor, bytes, at(isText ? first : third)));
  return bytes.length;
}

export function readFileSync(file: Path | number, options?: TextOptions): string | Buffer {
  const { encoding, flag = "r" } = textOptions(options);
  const bytes = withFile(file, flag, (descriptor) => {
    try {
      return attempt("read", undefined, () => native.read(descriptor, Infinity, undefined));
    } catch (error) {
      throw fstatSync(descriptor).isDirectory() ? systemError("EISDIR", "read") : error;
    }
  });
  return fromBytes(bytes, encoding);
}

export function writeFileSync(file: Path | number, data: Data, options?: TextOptions): void {
  const { encoding, flag = "w", mode } = textOptions(options);
  const bytes = toBytes(data, encoding);
  withFile(file, flag, (descriptor) => writeSync(descriptor, bytes), mode);
}

export function appendFileSync(file: Path | number, data: Data, options?: TextOptions): void {
  writeFileSync(file, data, { flag: "a", ...textOptions(options) });
}

export function copyFileSync(from: Path, to: Path, mode = 0): void {
  writeFileSync(to, readFileSync(from), { flag: mode & constants.COPYFILE_EXCL ? "wx" : "w" });
}

export function truncateSync(file: Path | number, length = 0): void {
  withFile(file, "r+", (descriptor) => attempt("truncate", file, () => native.truncate(descriptor, length)));
}

export function utimesSync(file: Path | number, ...times: (Date | number)[]): void {
  const [accessed, modified] = times.map((time) => (time instanceof Date ? time.getTime() : time * 1000));
  const path = pathOfDescriptor(file) ?? locate(file as Path);
  attempt("utime", file, () => native.setTimes(path, accessed, modified));
}

export function fstatSync(descriptor: number, options?: { bigint?: boolean }): Stats {
  return toStats(
    attempt("fstat", undefined, () => native.statOpen(descriptor)),
    pathOfDescriptor(descriptor),
    options,
  );
}

export function fsyncSync(descriptor: number): void {
  attempt("fsync", undefined, () => native.sync(descriptor));
}

export function chmodSync(file: Path | number, mode: Mode, umask = 0): void {
  const path = pathOfDescriptor(file) ?? locate(file as Path);
  attempt("chmod", file, () => native.stat(path, true));
  request("file.set_mode", { path, mode: (typeof mode === "string" ? Number.parseInt(mode, 8) : mode) & ~umask });
}

export {
  chmodSync as fchmodSync,
  fsyncSync as fdatasyncSync,
  truncateSync as ftruncateSync,
  utimesSync as futimesSync,
};

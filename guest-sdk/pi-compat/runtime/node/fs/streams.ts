import { Readable, Writable } from "node:stream";
import { type Encoding, fromBytes } from "../bytes.js";
import type { Path } from "./common.js";
import { closeSync, openSync, readSync, writeSync } from "./files.js";

type Options = Encoding | { encoding?: Encoding; flags?: string; fd?: number; start?: number; end?: number };
type Done = (error?: Error | null) => void;

const settings = (options: Options): Exclude<Options, Encoding> =>
  typeof options === "string" ? { encoding: options } : (options ?? {});

function report(done: Done, act: () => void): void {
  try {
    act();
  } catch (error) {
    done(error as Error);
    return;
  }
  done();
}

/** What both kinds of stream do with their file. */
function lifetime(path: Path, flags: string, file: { fd?: number }): object {
  return {
    construct(this: Readable, done: Done): void {
      report(done, () => {
        file.fd ??= openSync(path, flags);
        this.emit("open", file.fd);
        this.emit("ready");
      });
    },
    destroy(error: Error | null, done: Done): void {
      if (file.fd !== undefined) closeSync(file.fd);
      done(error);
    },
  };
}

export function ReadStream(path: Path, options?: Options): Readable {
  const { encoding, flags = "r", fd, start = 0, end = Infinity } = settings(options);
  const file = { fd };
  let position = start;
  const stream: Readable = new Readable({
    ...lifetime(path, flags, file),
    encoding: (encoding ?? undefined) as BufferEncoding | undefined,
    highWaterMark: 64 * 1024,
    read(size): void {
      try {
        const bytes = new Uint8Array(Math.max(0, Math.min(size, end + 1 - position)));
        const length = readSync(file.fd ?? -1, bytes, { position });
        position += length;
        stream.push(length > 0 ? fromBytes(bytes.subarray(0, length)) : null);
      } catch (error) {
        stream.destroy(error as Error);
      }
    },
  });
  return Object.assign(stream, { path, close: () => stream.destroy() });
}

export function WriteStream(path: Path, options?: Options): Writable {
  const { encoding, flags = "w", fd } = settings(options);
  const file = { fd };
  const stream = new Writable({
    ...lifetime(path, flags, file),
    defaultEncoding: (encoding ?? "utf8") as BufferEncoding,
    write: (chunk: Uint8Array, _encoding, done) => report(done, () => writeSync(file.fd ?? -1, chunk)),
  });
  return Object.assign(stream, { path, close: (done?: () => void) => stream.end(done) });
}

export { ReadStream as createReadStream, WriteStream as createWriteStream };

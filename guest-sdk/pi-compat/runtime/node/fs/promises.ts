import { on } from "node:events";
import { createInterface } from "node:readline";
import type { Data } from "../bytes.js";
import constants from "../constants.js";
import { bytes } from "../stream-consumers.js";
import type { Path, Stats, TextOptions } from "./common.js";
import * as files from "./files.js";
import { glob } from "./glob.js";
import { operations } from "./operations.js";
import { createReadStream, createWriteStream } from "./streams.js";
import { watch } from "./watch.js";

type Rest<Call> = Call extends (descriptor: number, data: never, ...rest: infer Others) => unknown ? Others : never;

type Content = Data | Iterable<Data> | AsyncIterable<Data>;
type ReadOptions = { buffer?: ArrayBufferView; offset?: number; length?: number; position?: number | null };

const isWhole = (data: Content): data is Data =>
  typeof data !== "object" || ArrayBuffer.isView(data) || data instanceof ArrayBuffer;

/** Unlike the other two forms, this one also takes a stream or a list of chunks. */
async function writeFile(file: Path | number, data: Content, options?: TextOptions): Promise<void> {
  files.writeFileSync(file, isWhole(data) ? data : await bytes(data), options);
}

class FileHandle {
  #closed = false;

  constructor(readonly fd: number) {}

  async read(target: ArrayBufferView | ReadOptions = {}, ...rest: Rest<typeof files.readSync>): Promise<object> {
    if (!ArrayBuffer.isView(target)) return this.read(target.buffer ?? Buffer.alloc(16_384), target);
    return { bytesRead: files.readSync(this.fd, target, ...rest), buffer: target };
  }

  readLines(options?: object): unknown {
    return createInterface({ input: this.createReadStream(options) as NodeJS.ReadableStream });
  }

  async write(buffer: Data, ...rest: Rest<typeof files.writeSync>): Promise<object> {
    return { bytesWritten: files.writeSync(this.fd, buffer, ...rest), buffer };
  }

  async readFile(options?: TextOptions): Promise<string | Buffer> {
    return files.readFileSync(this.fd, options);
  }

  writeFile(data: Content, options?: TextOptions): Promise<void> {
    return writeFile(this.fd, data, options);
  }

  appendFile(data: Data, options?: TextOptions): Promise<void> {
    return this.writeFile(data, options);
  }

  async stat(options?: { bigint?: boolean }): Promise<Stats> {
    return files.fstatSync(this.fd, options);
  }

  async truncate(length?: number): Promise<void> {
    files.truncateSync(this.fd, length);
  }

  async chmod(mode: number): Promise<void> {
    files.chmodSync(this.fd, mode);
  }

  async sync(): Promise<void> {
    files.fsyncSync(this.fd);
  }

  datasync(): Promise<void> {
    return this.sync();
  }

  async utimes(accessed: Date | number, modified: Date | number): Promise<void> {
    files.utimesSync(this.fd, accessed, modified);
  }

  createReadStream(options?: object): unknown {
    this.#closed = true;
    return createReadStream("", { ...options, fd: this.fd });
  }

  createWriteStream(options?: object): unknown {
    this.#closed = true;
    return createWriteStream("", { ...options, fd: this.fd });
  }

  /** Once a stream has the file, it is the stream that closes it. */
  async close(): Promise<void> {
    if (!this.#closed) files.closeSync(this.fd);
    this.#closed = true;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

export default {
  ...Object.fromEntries(
    operations.map(([name, operation]) => [name, async (...args: unknown[]) => operation(...args)]),
  ),
  open: async (path: Path, flags?: string | number, mode?: number): Promise<FileHandle> =>
    new FileHandle(files.openSync(path, flags, mode)),
  async *watch(path: Path, options: { signal?: AbortSignal } = {}): AsyncGenerator<unknown> {
    const watcher = watch(path, options);
    try {
      for await (const [eventType, filename] of on(watcher, "change", options)) yield { eventType, filename };
    } finally {
      Reflect.get(watcher, "close").call(watcher);
    }
  },
  writeFile,
  async *glob(...args: Parameters<typeof glob>): AsyncGenerator<unknown> {
    yield* glob(...args);
  },
  constants,
};

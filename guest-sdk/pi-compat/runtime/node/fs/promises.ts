import type { Data } from "../bytes.js";
import constants from "../constants.js";
import type { Path, Stats, TextOptions } from "./common.js";
import * as files from "./files.js";
import { operations } from "./operations.js";
import { createReadStream, createWriteStream } from "./streams.js";

type Rest<Call> = Call extends (descriptor: number, data: never, ...rest: infer Others) => unknown ? Others : never;

class FileHandle {
  #closed = false;

  constructor(readonly fd: number) {}

  async read(buffer: ArrayBufferView, ...rest: Rest<typeof files.readSync>): Promise<object> {
    return { bytesRead: files.readSync(this.fd, buffer, ...rest), buffer };
  }

  async write(buffer: Data, ...rest: Rest<typeof files.writeSync>): Promise<object> {
    return { bytesWritten: files.writeSync(this.fd, buffer, ...rest), buffer };
  }

  async readFile(options?: TextOptions): Promise<string | Buffer> {
    return files.readFileSync(this.fd, options);
  }

  async writeFile(data: Data, options?: TextOptions): Promise<void> {
    files.writeFileSync(this.fd, data, options);
  }

  appendFile(data: Data, options?: TextOptions): Promise<void> {
    return this.writeFile(data, options);
  }

  async stat(): Promise<Stats> {
    return files.fstatSync(this.fd);
  }

  async truncate(length?: number): Promise<void> {
    files.truncateSync(this.fd, length);
  }

  async chmod(): Promise<void> {
    files.chmodSync(this.fd);
  }

  async sync(): Promise<void> {
    files.fsyncSync(this.fd);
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
  open: async (path: Path, flags?: string | number): Promise<FileHandle> => new FileHandle(files.openSync(path, flags)),
  constants,
};

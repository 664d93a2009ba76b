// npm's `readable-stream` is Node's own code, less its bridges to the web's streams.

import promises from "#library/readable-stream/lib/stream/promises.js";
import library from "#library/readable-stream/lib/stream.js";

type Readable = import("node:stream").Readable;
const Stream = library as typeof import("node:stream");

Object.assign(Stream.Readable, {
  fromWeb: (stream: ReadableStream, options?: object): Readable =>
    Stream.Readable.from(stream, { objectMode: false, ...options }),
  toWeb: (stream: Readable): ReadableStream => ReadableStream.from(stream),
});

export default Stream;
export { promises };

import { Transform } from "node:stream";
import { native } from "#boot";
import { concatenate, type Data, fromBytes, toBytes } from "./bytes.js";
import { bytesFromExtras } from "./extras.js";
import { callbackify } from "./util.js";

const zlib: Record<string, unknown> = { constants: { Z_NO_FLUSH: 0, Z_SYNC_FLUSH: 2, Z_FINISH: 4 } };

function transform(name: string, bytes: Uint8Array): Uint8Array {
  if (name === "unzip") return native.compress(bytes[0] === 0x1f ? "gunzip" : "inflate", bytes);
  return name.startsWith("brotli") ? bytesFromExtras(name, bytes) : native.compress(name, bytes);
}

for (const name of [
  "gzip",
  "gunzip",
  "unzip",
  "deflate",
  "inflate",
  "deflateRaw",
  "inflateRaw",
  "brotliCompress",
  "brotliDecompress",
]) {
  const whole = (data: unknown): unknown => fromBytes(transform(name, toBytes(data as Data)));
  zlib[`${name}Sync`] = whole;
  zlib[name] = callbackify(whole);
  // The stream gives all of its output at the end of its input.
  zlib[`create${name[0].toUpperCase()}${name.slice(1)}`] = (): Transform => {
    const chunks: Uint8Array[] = [];
    return new Transform({
      transform(chunk: Uint8Array, _encoding, done): void {
        chunks.push(chunk);
        done();
      },
      flush: (done) => void callbackify(whole)(concatenate(chunks), done),
    });
  };
}

export default zlib;

// Between bytes and what Node's functions take and give, without loading `Buffer` for plain text.

import { native } from "#boot";
import { asBuffer } from "./buffer.js";

export type Data = string | ArrayBufferView | ArrayBuffer;
export type Encoding = string | null | undefined;

const isUtf8 = (encoding: string): boolean => /^utf-?8$/i.test(encoding);

export function toBytes(data: Data, encoding?: Encoding): Uint8Array {
  if (typeof data === "string") {
    return !encoding || isUtf8(encoding)
      ? native.encode(data.toWellFormed())
      : Buffer.from(data, encoding as BufferEncoding);
  }
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw Object.assign(new TypeError(`Expected text or bytes, not ${typeof data}`), { code: "ERR_INVALID_ARG_TYPE" });
}

/** Text in `encoding`, or with none a `Buffer`. */
export function fromBytes(bytes: Uint8Array, encoding?: Encoding): string | Buffer {
  if (!encoding || encoding === "buffer") return asBuffer(bytes);
  if (encoding === "hex") return bytes.toHex();
  return isUtf8(encoding) ? native.decode(bytes) : asBuffer(bytes).toString(encoding as BufferEncoding);
}

export function concatenate(chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

// npm's `buffer`, with `base64url` added and the common encodings done natively.

import { native } from "#boot";
import library from "#library/buffer/index.js";

export const { Buffer, SlowBuffer, kMaxLength, INSPECT_MAX_BYTES } = library as typeof import("node:buffer");
export const constants = { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: 2 ** 29 };
export const { atob, btoa } = globalThis;
export { Blob, File } from "../web/blob.js";

type Method = (this: unknown, ...args: unknown[]) => unknown;
const { from, byteLength, isEncoding } = Buffer as unknown as Record<string, Method>;
const slowToString = Buffer.prototype.toString as Method;
const isUtf8Name = (encoding: unknown): boolean => !encoding || encoding === "utf8" || encoding === "utf-8";

/** A `Buffer` on the same memory. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return from(bytes.buffer, bytes.byteOffset, bytes.byteLength) as Buffer;
}

export function isUtf8(bytes: Uint8Array): boolean {
  return asBuffer(bytes).equals(Buffer.from(native.decode(bytes)));
}

Object.assign(Buffer, {
  from(value: unknown, encoding?: unknown, length?: unknown): unknown {
    if (typeof value !== "string") return from(value, encoding, length);
    if (isUtf8Name(encoding) || typeof encoding !== "string") return asBuffer(native.encode(value.toWellFormed()));
    return from(value, encoding === "base64url" ? "base64" : encoding);
  },
  byteLength: (value: unknown, encoding?: unknown): unknown =>
    typeof value === "string" && isUtf8Name(encoding)
      ? native.encode(value.toWellFormed()).length
      : byteLength(value, encoding),
  isEncoding: (encoding: unknown): unknown => encoding === "base64url" || isEncoding(encoding),
});

Buffer.prototype.toString = function (this: Buffer, encoding?: string, start = 0, end = this.length): string {
  const bytes = this.subarray(Math.max(0, start), Math.max(0, end));
  if (isUtf8Name(encoding)) return native.decode(bytes);
  if (encoding === "base64") return bytes.toBase64();
  if (encoding === "base64url") return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
  return slowToString.call(bytes, encoding) as string;
};

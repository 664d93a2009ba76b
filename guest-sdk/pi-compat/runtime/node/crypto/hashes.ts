import { native } from "#boot";
import { lackingError } from "../../lacking.js";
import { crypto } from "../../web/crypto.js";
import { concatenate, type Data, type Encoding, fromBytes, toBytes } from "../bytes.js";
import { type KeyObject, secretOf } from "./keys.js";

export const webcrypto = crypto;
export const { getRandomValues, randomUUID, subtle } = crypto;
export const getHashes = (): string[] => ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

/** `algorithm` may be spelled as Node or as the web does. */
export const hashName = (algorithm: string): string => algorithm.toLowerCase().replace(/^rsa-|-/g, "");

export function digestOf(algorithm: string, ...chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const digest = native.digest(hashName(algorithm), concatenate(chunks));
  if (!digest) throw lackingError(`The digest ${algorithm}`);
  return digest;
}

export class Hash {
  constructor(
    readonly finish: (chunks: Uint8Array[]) => Uint8Array,
    readonly chunks: Uint8Array[] = [],
  ) {}

  update(data: Data, encoding?: Encoding): this {
    this.chunks.push(toBytes(data, encoding).slice());
    return this;
  }

  copy(): Hash {
    return new Hash(this.finish, [...this.chunks]);
  }

  digest(encoding?: Encoding): string | Buffer {
    return fromBytes(this.finish(this.chunks), encoding);
  }
}

export function createHash(algorithm: string): Hash {
  return new Hash((chunks) => digestOf(algorithm, concatenate(chunks)));
}

/** RFC 2104. */
export function createHmac(algorithm: string, secret: KeyObject | Data): Hash {
  const key = new Uint8Array(/384|512/.test(algorithm) ? 128 : 64);
  const given = secretOf(secret);
  key.set(given.length > key.length ? digestOf(algorithm, given) : given);
  const padded = (pad: number): Uint8Array => key.map((byte) => byte ^ pad);
  return new Hash((chunks) =>
    digestOf(algorithm, padded(0x5c), digestOf(algorithm, padded(0x36), concatenate(chunks))),
  );
}

export function hash(algorithm: string, data: Data, encoding: Encoding = "hex"): string | Buffer {
  return createHash(algorithm).update(data).digest(encoding);
}

export function randomBytes(size: number, callback?: (error: null, bytes: unknown) => void): unknown {
  const bytes = fromBytes(native.random(size));
  if (callback) setImmediate(callback, null, bytes);
  return bytes;
}

export function randomFillSync(
  target: ArrayBufferView,
  offset = 0,
  size = target.byteLength - offset,
): ArrayBufferView {
  toBytes(target).set(native.random(size), offset);
  return target;
}

export function randomInt(first: number, second?: number): number {
  const [low, high] = second === undefined ? [0, first] : [first, second];
  // With 128 bits for a range of at most 48, the remainder's bias is negligible.
  return low + Number(BigInt(`0x${native.random(16).toHex()}`) % BigInt(high - low));
}

export function timingSafeEqual(left: Data, right: Data): boolean {
  const [first, second] = [toBytes(left), toBytes(right)];
  if (first.length !== second.length) throw new RangeError("The inputs differ in length");
  return first.reduce((difference, byte, index) => difference | (byte ^ second[index]), 0) === 0;
}

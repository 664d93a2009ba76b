// Ciphers, and keys derived from secrets.

import { concatenate, type Data, type Encoding, fromBytes, toBytes } from "../bytes.js";
import { bytesFromExtras } from "../extras.js";
import { callbackify } from "../util.js";
import { createHmac, hashName } from "./hashes.js";
import { type KeyObject, secretOf } from "./keys.js";

type Secret = KeyObject | Data;
type ScryptOptions = Partial<Record<"N" | "cost" | "r" | "blockSize" | "p" | "parallelization", number>>;

const TAG_BYTES = 16;

export function getCiphers(): string[] {
  return [
    ...[128, 192, 256].flatMap((bits) => ["cbc", "ctr", "gcm"].map((mode) => `aes-${bits}-${mode}`)),
    "chacha20-poly1305",
  ];
}

/** All of its output comes from `final`, but in counter mode, where callers need not call that. */
class Cipher {
  readonly #order: {
    algorithm: string;
    encrypts: boolean;
    key: Uint8Array;
    iv: Uint8Array;
    aad: Uint8Array;
    pads: boolean;
  };
  readonly #chunks: Uint8Array[] = [];
  #tag: Uint8Array = new Uint8Array();
  #given = 0;

  constructor(encrypts: boolean, name: string, key: Secret, iv: Data) {
    const algorithm = name.toLowerCase().replace(/^aes(\d+)$/, "aes-$1-cbc");
    if (!getCiphers().includes(algorithm))
      throw Object.assign(new Error("Unknown cipher"), { code: "ERR_CRYPTO_UNKNOWN_CIPHER" });
    if (secretOf(key).length * 8 !== Number(/-(\d{3})-/.exec(algorithm)?.[1] ?? 256)) {
      throw Object.assign(new RangeError("Invalid key length"), { code: "ERR_CRYPTO_INVALID_KEYLEN" });
    }
    this.#order = {
      algorithm,
      encrypts,
      key: secretOf(key).slice(),
      iv: toBytes(iv).slice(),
      aad: new Uint8Array(),
      pads: true,
    };
  }

  #output(): Uint8Array {
    const { algorithm, encrypts } = this.#order;
    const output = bytesFromExtras("cipher", { ...this.#order, data: concatenate([...this.#chunks, this.#tag]) });
    const end = encrypts && /gcm|poly/.test(algorithm) ? output.length - TAG_BYTES : output.length;
    if (encrypts) this.#tag = output.slice(end);
    const fresh = output.slice(this.#given, end);
    this.#given = end;
    return fresh;
  }

  update(data: Data, from?: Encoding, to?: Encoding): string | Buffer {
    this.#chunks.push(toBytes(data, from).slice());
    const isEager = this.#order.algorithm.endsWith("ctr") && to !== "base64";
    return fromBytes(isEager ? this.#output() : new Uint8Array(), to);
  }

  final(to?: Encoding): string | Buffer {
    return fromBytes(this.#output(), to);
  }

  setAAD(data: Data): this {
    this.#order.aad = toBytes(data).slice();
    return this;
  }

  setAutoPadding(pads = true): this {
    this.#order.pads = pads;
    return this;
  }

  setAuthTag(tag: Data, encoding?: Encoding): this {
    this.#tag = toBytes(tag, encoding).slice();
    return this;
  }

  getAuthTag(): Buffer {
    return fromBytes(this.#tag) as Buffer;
  }
}

export const createCipheriv = (name: string, key: Secret, iv: Data): Cipher => new Cipher(true, name, key, iv);
export const createDecipheriv = (name: string, key: Secret, iv: Data): Cipher => new Cipher(false, name, key, iv);

export function pbkdf2Sync(password: Secret, salt: Data, iterations: number, length: number, hash: string): Buffer {
  const parameters = { password: secretOf(password), salt: toBytes(salt), iterations, length, hash: hashName(hash) };
  return fromBytes(bytesFromExtras("pbkdf2", parameters)) as Buffer;
}

export function scryptSync(password: Secret, salt: Data, length: number, options: ScryptOptions = {}): Buffer {
  const { N = 16_384, r = 8, p = 1, cost = N, blockSize = r, parallelization = p } = options;
  const parameters = { password: secretOf(password), salt: toBytes(salt), cost, blockSize, parallelization, length };
  return fromBytes(bytesFromExtras("scrypt", parameters)) as Buffer;
}

/** RFC 5869. */
export function hkdfSync(hash: string, secret: Secret, salt: Data, info: Data, length: number): ArrayBuffer {
  const key = createHmac(hash, salt).update(secretOf(secret)).digest();
  const blocks: Uint8Array[] = [new Uint8Array()];
  while (concatenate(blocks).length < length) {
    const block = createHmac(hash, key)
      .update(blocks[blocks.length - 1])
      .update(info)
      .update(Uint8Array.of(blocks.length));
    blocks.push(block.digest() as Buffer);
  }
  return concatenate(blocks).slice(0, length).buffer;
}

export const [pbkdf2, scrypt, hkdf] = [pbkdf2Sync, scryptSync, hkdfSync].map((derive) => callbackify(derive as never));

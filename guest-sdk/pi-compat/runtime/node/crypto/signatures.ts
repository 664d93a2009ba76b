// Signatures, and RSA's own encryption.

import { lackingError } from "../../lacking.js";
import { concatenate, type Data, type Encoding, fromBytes, toBytes } from "../bytes.js";
import { bytesFromExtras, callExtras } from "../extras.js";
import { digestOf, hashName } from "./hashes.js";
import { createPrivateKey, createPublicKey, type KeyInput } from "./keys.js";

type Options = { padding?: number; saltLength?: number; dsaEncoding?: string; oaepHash?: string };
type Key = KeyInput & Options;
type Callback = (error: null, result: unknown) => void;

export const constants = {
  RSA_PKCS1_PADDING: 1,
  RSA_PKCS1_OAEP_PADDING: 4,
  RSA_PKCS1_PSS_PADDING: 6,
  RSA_PSS_SALTLEN_DIGEST: -1,
};

function order(
  algorithm: string | null | undefined,
  data: Data,
  { padding, saltLength = -1, dsaEncoding }: Options,
): object {
  const hash = hashName(algorithm ?? "sha256");
  const salt = saltLength < 0 ? digestOf(hash).length : saltLength;
  return {
    hash,
    data: toBytes(data).slice(),
    isRaw: dsaEncoding === "ieee-p1363",
    saltLength: padding === constants.RSA_PKCS1_PSS_PADDING ? salt : undefined,
  };
}

function finish<Result>(result: Result, callback?: Callback): Result {
  if (callback) setImmediate(callback, null, result);
  return result;
}

export function sign(algorithm: string | null | undefined, data: Data, key: Key, callback?: Callback): Buffer {
  const signature = bytesFromExtras("sign", { ...order(algorithm, data, key), key: createPrivateKey(key).bytes });
  return finish(fromBytes(signature) as Buffer, callback);
}

export function verify(
  algorithm: string | null | undefined,
  data: Data,
  key: Key,
  signature: Data,
  callback?: Callback,
): boolean {
  const parameters = { ...order(algorithm, data, key), key: createPublicKey(key).bytes, signature: toBytes(signature) };
  return finish(callExtras<boolean>("verify", parameters), callback);
}

class Signing {
  readonly #chunks: Uint8Array[] = [];

  constructor(readonly algorithm: string) {}

  update(data: Data, encoding?: Encoding): this {
    this.#chunks.push(toBytes(data, encoding).slice());
    return this;
  }

  write(data: Data): this {
    return this.update(data);
  }

  end(data?: Data): this {
    return data ? this.update(data) : this;
  }

  sign(key: Key, encoding?: Encoding): string | Buffer {
    return fromBytes(sign(this.algorithm, concatenate(this.#chunks), key), encoding);
  }

  verify(key: Key, signature: Data, encoding?: Encoding): boolean {
    return verify(this.algorithm, concatenate(this.#chunks), key, toBytes(signature, encoding));
  }
}

export const createSign = (algorithm: string): Signing => new Signing(algorithm);
export { createSign as createVerify };

function rsa(encrypts: boolean, key: Key, data: Data): unknown {
  if ((key.padding ?? constants.RSA_PKCS1_OAEP_PADDING) !== constants.RSA_PKCS1_OAEP_PADDING)
    throw lackingError("RSA encryption without OAEP");
  const { bytes } = encrypts ? createPublicKey(key) : createPrivateKey(key);
  return fromBytes(
    bytesFromExtras("rsa", { encrypts, key: bytes, hash: hashName(key.oaepHash ?? "sha1"), data: toBytes(data) }),
  );
}

export const publicEncrypt = (key: Key, data: Data): unknown => rsa(true, key, data);
export const privateDecrypt = (key: Key, data: Data): unknown => rsa(false, key, data);

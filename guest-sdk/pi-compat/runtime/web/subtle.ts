// `crypto.subtle`, on Node's `crypto`.

import { native } from "#boot";
import { lackingError } from "../lacking.js";
import { concatenate, type Data, toBytes } from "../node/bytes.js";
import { createCipheriv, createDecipheriv, hkdfSync, pbkdf2Sync } from "../node/crypto/ciphers.js";
import { createHmac, digestOf, timingSafeEqual } from "../node/crypto/hashes.js";
import {
  createPrivateKey,
  createSecretKey,
  diffieHellman,
  generateKeyPairSync,
  type Jwk,
  type KeyObject,
} from "../node/crypto/keys.js";
import * as signatures from "../node/crypto/signatures.js";

interface Algorithm {
  name: string;
  hash?: string | { name: string };
  length?: number;
  modulusLength?: number;
  namedCurve?: string;
  saltLength?: number;
  iterations?: number;
  public?: CryptoKey;
  iv?: Data;
  counter?: Data;
  additionalData?: Data;
  salt?: Data;
  info?: Data;
}
type Given = string | Algorithm;

const PUBLIC_USES = ["verify", "encrypt", "wrapKey"];
const BASE64URL = { alphabet: "base64url", omitPadding: true } as const;

const named = (given: Given): Algorithm => (typeof given === "string" ? { name: given } : given);
const hashOf = ({ hash }: Algorithm): string => named(hash ?? "SHA-256").name;
const buffer = (data: unknown): ArrayBuffer => toBytes(data as Data).slice().buffer;
const isSecret = ({ name }: Algorithm): boolean => /^(AES|HMAC|HKDF|PBKDF2)/i.test(name);

export class CryptoKey {
  readonly algorithm: Algorithm;
  readonly type: string;
  readonly [Symbol.toStringTag] = "CryptoKey";

  constructor(
    readonly object: KeyObject,
    given: Algorithm,
    readonly extractable: boolean,
    readonly usages: string[],
  ) {
    const size =
      object.type === "secret"
        ? { length: object.bytes.length * 8 }
        : { modulusLength: object.asymmetricKeyDetails.modulusLength };
    this.algorithm = { ...given, ...size, ...(given.hash && { hash: named(given.hash) }) };
    this.type = object.type;
  }
}

/** A public key that is given as its bare point. */
function pointAsJwk({ name, namedCurve }: Algorithm, point: Uint8Array): Jwk {
  if (!namedCurve) return { kty: "OKP", crv: name, x: point.toBase64(BASE64URL) };
  const middle = (point.length + 1) / 2;
  return {
    kty: "EC",
    crv: namedCurve,
    x: point.slice(1, middle).toBase64(BASE64URL),
    y: point.slice(middle).toBase64(BASE64URL),
  };
}

export function importKey(
  format: string,
  data: Data | Jwk,
  given: Given,
  extractable: boolean,
  usages: string[],
): CryptoKey {
  const algorithm = named(given);
  const read = (): KeyObject => {
    if (isSecret(algorithm))
      return format === "jwk"
        ? createSecretKey(Uint8Array.fromBase64((data as Jwk).k ?? "", BASE64URL))
        : createSecretKey(data as Data);
    if (format === "raw") return createPrivateKey({ key: pointAsJwk(algorithm, toBytes(data as Data)), format: "jwk" });
    return createPrivateKey({ key: data, format });
  };
  return new CryptoKey(read(), algorithm, extractable, usages);
}

export function exportKey(format: string, { object, extractable }: CryptoKey): unknown {
  if (!extractable) throw new DOMException("key is not extractable", "InvalidAccessError");
  if (format === "jwk") return object.export({ format });
  if (format !== "raw" || !object.described) return buffer(object.bytes);
  const { x, y } = object.described.jwk;
  const parts = [x, y].filter(Boolean).map((part) => Uint8Array.fromBase64(String(part), BASE64URL));
  return concatenate(y ? [Uint8Array.of(4), ...parts] : parts).buffer;
}

const secretBits = (algorithm: Algorithm): number =>
  algorithm.length ?? (/384|512/.test(hashOf(algorithm)) ? 1024 : 512);

export function generateKey(given: Given, extractable: boolean, usages: string[]): object {
  const algorithm = named(given);
  if (isSecret(algorithm))
    return importKey("raw", native.random(secretBits(algorithm) / 8), algorithm, extractable, usages);
  const type = algorithm.modulusLength ? "rsa" : algorithm.namedCurve ? "ec" : algorithm.name.toLowerCase();
  const pair = generateKeyPairSync(type, algorithm) as Record<string, KeyObject>;
  const uses = (isPublic: boolean): string[] => usages.filter((use) => PUBLIC_USES.includes(use) === isPublic);
  return {
    publicKey: new CryptoKey(pair.publicKey, algorithm, true, uses(true)),
    privateKey: new CryptoKey(pair.privateKey, algorithm, extractable, uses(false)),
  };
}

function signing(given: Given, key: CryptoKey): [string, never] {
  const algorithm = { ...key.algorithm, ...named(given) };
  const padding = algorithm.name === "RSA-PSS" ? signatures.constants.RSA_PKCS1_PSS_PADDING : undefined;
  return [
    hashOf(algorithm),
    { key: key.object, dsaEncoding: "ieee-p1363", padding, saltLength: algorithm.saltLength } as never,
  ];
}

export function sign(given: Given, key: CryptoKey, data: Data): ArrayBuffer {
  const [hash, options] = signing(given, key);
  return buffer(
    key.type === "secret" ? createHmac(hash, key.object).update(data).digest() : signatures.sign(hash, data, options),
  );
}

export function verify(given: Given, key: CryptoKey, signature: Data, data: Data): boolean {
  const [hash, options] = signing(given, key);
  if (key.type !== "secret") return signatures.verify(hash, data, options, signature);
  const expected = sign(given, key, data);
  return expected.byteLength === toBytes(signature).length && timingSafeEqual(expected, signature);
}

function transform(encrypts: boolean, given: Given, { object, algorithm }: CryptoKey, data: Data): ArrayBuffer {
  const { name, iv, counter, additionalData = "" } = named(given);
  if (name === "RSA-OAEP") {
    return buffer(
      (encrypts ? signatures.publicEncrypt : signatures.privateDecrypt)(
        { key: object, oaepHash: hashOf(algorithm) },
        data,
      ),
    );
  }
  if (!/^AES-(GCM|CBC|CTR)$/i.test(name)) throw lackingError(name);
  const cipher = (encrypts ? createCipheriv : createDecipheriv)(
    `aes-${algorithm.length}-${name.slice(4)}`,
    object,
    iv ?? counter ?? "",
  );
  try {
    // The tag is at the end of the data, which is where `final` expects it.
    const parts = [cipher.setAAD(additionalData).update(data), cipher.final(), cipher.getAuthTag()];
    return concatenate(parts as Buffer[]).buffer;
  } catch (cause) {
    throw Object.assign(new DOMException("The operation failed for an operation-specific reason", "OperationError"), {
      cause,
    });
  }
}

export const encrypt = (given: Given, key: CryptoKey, data: Data): ArrayBuffer => transform(true, given, key, data);
export const decrypt = (given: Given, key: CryptoKey, data: Data): ArrayBuffer => transform(false, given, key, data);

export function deriveBits(algorithm: Algorithm, { object }: CryptoKey, bits?: number): ArrayBuffer {
  const { name, salt = "", info = "", iterations = 1, public: other } = algorithm;
  const length = bits ? bits / 8 : undefined;
  if (other) return buffer(diffieHellman({ privateKey: object, publicKey: other.object })).slice(0, length);
  if (name === "HKDF") return hkdfSync(hashOf(algorithm), object, salt, info, length ?? 0);
  return buffer(pbkdf2Sync(object, salt, iterations, length ?? 0, hashOf(algorithm)));
}

export function deriveKey(
  algorithm: Algorithm,
  key: CryptoKey,
  wanted: Algorithm,
  extractable: boolean,
  usages: string[],
): CryptoKey {
  return importKey("raw", deriveBits(algorithm, key, secretBits(wanted)), wanted, extractable, usages);
}

export const digest = (given: Given, data: Data): ArrayBuffer => digestOf(named(given).name, toBytes(data)).buffer;

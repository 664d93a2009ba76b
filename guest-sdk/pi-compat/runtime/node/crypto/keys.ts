// Keys, as `crypto` takes and gives them.

import { native } from "#boot";
import { lackingError } from "../../lacking.js";
import { type Data, fromBytes, toBytes } from "../bytes.js";
import { bytesFromExtras, callExtras } from "../extras.js";

export type Jwk = Record<string, unknown> & { kty?: string; crv?: string; n?: string; k?: string };
type Described = { pkcs8: string | null; spki: string; jwk: Jwk };
type Encoding = { format?: string; type?: string; cipher?: string };
type PairOptions = {
  modulusLength?: number;
  namedCurve?: string;
  publicKeyEncoding?: Encoding;
  privateKeyEncoding?: Encoding;
};
export type KeyInput = KeyObject | Data | { key: KeyObject | Data | Jwk; format?: string };

const CURVES: Record<string, string> = { prime256v1: "P-256", secp384r1: "P-384" };

export class KeyObject {
  constructor(
    readonly type: "secret" | "public" | "private",
    /** The secret itself, or else PKCS #8 or SPKI. */
    readonly bytes: Uint8Array,
    readonly described?: Described,
  ) {}

  static from(key: { object: KeyObject }): KeyObject {
    return key.object;
  }

  get asymmetricKeyType(): string | undefined {
    return { RSA: "rsa", EC: "ec", OKP: "ed25519" }[this.described?.jwk.kty ?? ""];
  }

  get asymmetricKeyDetails(): { modulusLength?: number; namedCurve?: string } {
    const { n, crv } = this.described?.jwk ?? {};
    if (n) return { modulusLength: Math.floor(n.length * 0.75) * 8 };
    return { namedCurve: Object.keys(CURVES).find((name) => CURVES[name] === crv) };
  }

  get symmetricKeySize(): number | undefined {
    return this.type === "secret" ? this.bytes.length : undefined;
  }

  export({ format, type, cipher }: Encoding = {}): unknown {
    if (cipher || type === "pkcs1" || type === "sec1") throw lackingError(`Exporting a key as ${cipher ?? type}`);
    if (format === "jwk")
      return (
        this.described?.jwk ?? { kty: "oct", k: this.bytes.toBase64({ alphabet: "base64url", omitPadding: true }) }
      );
    if (format !== "pem") return fromBytes(this.bytes.slice());
    const label = `${this.type.toUpperCase()} KEY-----\n`;
    return `-----BEGIN ${label}${this.bytes.toBase64().replace(/.{1,64}/g, "$&\n")}-----END ${label}`;
  }

  equals(other: KeyObject): boolean {
    return this.bytes.toHex() === other.bytes.toHex();
  }
}

function objectOf(described: Described): KeyObject {
  const { pkcs8, spki } = described;
  return new KeyObject(pkcs8 ? "private" : "public", Uint8Array.fromBase64(pkcs8 ?? spki), described);
}

/** A private key, or a public one if that is all that was given. */
export function createPrivateKey(input: KeyInput): KeyObject {
  const { key, format } = typeof input === "object" && "key" in input ? input : { key: input, format: undefined };
  if (key instanceof KeyObject) return key;
  if (format === "jwk") return objectOf(callExtras("key.import", key));
  const bytes = toBytes(key as Data);
  const pem = /-----BEGIN [A-Z ]*KEY-----([^-]*)/.exec(native.decode(bytes));
  return objectOf(callExtras("key.import", pem ? pem[1].replace(/\s/g, "") : bytes));
}

export function createPublicKey(input: KeyInput): KeyObject {
  const key = createPrivateKey(input);
  return key.type === "private" ? objectOf(callExtras("key.import", key.described?.spki)) : key;
}

export function createSecretKey(secret: Data, encoding?: string): KeyObject {
  return new KeyObject("secret", toBytes(secret, encoding).slice());
}

export const secretOf = (key: KeyObject | Data): Uint8Array => (key instanceof KeyObject ? key.bytes : toBytes(key));

export function generateKeyPairSync(
  type: string,
  options: PairOptions = {},
): { publicKey: unknown; privateKey: unknown } {
  const { modulusLength, namedCurve = "", publicKeyEncoding, privateKeyEncoding } = options;
  const kind = { rsa: modulusLength, ec: CURVES[namedCurve] ?? namedCurve, ed25519: "Ed25519" }[type] ?? type;
  const privateKey = objectOf(callExtras("key.generate", kind));
  const publicKey = createPublicKey(privateKey);
  return {
    publicKey: publicKeyEncoding ? publicKey.export(publicKeyEncoding) : publicKey,
    privateKey: privateKeyEncoding ? privateKey.export(privateKeyEncoding) : privateKey,
  };
}

export function generateKeyPair(type: string, ...rest: unknown[]): void {
  const callback = rest.pop() as (error: unknown, ...keys: unknown[]) => void;
  Promise.try(generateKeyPairSync, type, rest[0] as PairOptions).then(
    ({ publicKey, privateKey }) => callback(null, publicKey, privateKey),
    callback,
  );
}
Reflect.set(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), async (type: string, options?: PairOptions) =>
  generateKeyPairSync(type, options),
);

export function diffieHellman(keys: { privateKey: KeyObject; publicKey: KeyObject }): unknown {
  return fromBytes(bytesFromExtras("key.agree", [keys.privateKey.bytes, keys.publicKey.bytes]));
}

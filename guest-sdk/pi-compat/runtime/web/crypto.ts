import { native } from "#boot";
import { lackingFunction } from "../lacking.js";
import { type Data, toBytes } from "../node/bytes.js";
import { digestOf } from "../node/crypto.js";

const LACKING = [
  "decrypt",
  "deriveBits",
  "deriveKey",
  "encrypt",
  "exportKey",
  "generateKey",
  "importKey",
  "sign",
  "verify",
];

export const crypto = {
  getRandomValues<Target extends ArrayBufferView>(target: Target): Target {
    toBytes(target).set(native.random(target.byteLength));
    return target;
  },

  randomUUID(): string {
    const bytes = native.random(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },

  subtle: {
    ...Object.fromEntries(LACKING.map((name) => [name, lackingFunction(`crypto.subtle.${name}`)])),
    async digest(algorithm: string | { name: string }, data: Data): Promise<ArrayBuffer> {
      return digestOf(typeof algorithm === "string" ? algorithm : algorithm.name, toBytes(data)).buffer;
    },
  },
};

import { native } from "#boot";
import { toBytes } from "../node/bytes.js";
import * as subtle from "./subtle.js";

const OPERATIONS = [
  "decrypt",
  "deriveBits",
  "deriveKey",
  "digest",
  "encrypt",
  "exportKey",
  "generateKey",
  "importKey",
  "sign",
  "verify",
] as const;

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

  subtle: Object.fromEntries(
    OPERATIONS.map((name) => [
      name,
      async (...args: unknown[]): Promise<unknown> => Reflect.apply(Reflect.get(subtle, name), undefined, args),
    ]),
  ),
};

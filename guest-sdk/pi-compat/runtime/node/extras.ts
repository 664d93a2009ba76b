// Operations of the `node-extras` component, which the host starts at the first of them.

import { messageOf, request } from "../host.js";

function encoded(value: unknown): unknown {
  if (value instanceof Uint8Array) return value.toBase64();
  if (Array.isArray(value)) return value.map(encoded);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, encoded(field)]));
}

/** Bytes go as base64, and come back so. */
export function callExtras<Result = string>(name: string, parameters: unknown): Result {
  return request("node.call", { name, parameters: encoded(parameters) }) as Result;
}

/** An operation that gives bytes. */
export function bytesFromExtras(name: string, parameters: unknown): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.fromBase64(callExtras(name, parameters));
  } catch (error) {
    // The host's code is about the request, and means something else in Node.
    throw new Error(messageOf(error));
  }
}

import * as promises from "./dns-promises.js";
import { callbackify } from "./util.js";

export { promises };
export const [resolve4, resolve6] = [promises.resolve4, promises.resolve6].map((resolve) =>
  callbackify(resolve as never),
);

export function lookup(hostname: string, ...rest: unknown[]): void {
  const callback = rest.pop() as (error: unknown, ...found: unknown[]) => void;
  promises
    .lookup(hostname, rest[0] as never)
    .then(
      (found) => (Array.isArray(found) ? callback(null, found) : callback(null, found.address, found.family)),
      callback,
    );
}

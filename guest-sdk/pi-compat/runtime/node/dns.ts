import * as promises from "./dns-promises.js";

export { promises };

export function lookup(hostname: string, ...rest: unknown[]): void {
  const callback = rest.pop() as (error: unknown, ...found: unknown[]) => void;
  promises
    .lookup(hostname, rest[0] as never)
    .then(
      (found) => (Array.isArray(found) ? callback(null, found) : callback(null, found.address, found.family)),
      callback,
    );
}

// What stands in for a part of Node or Pi that we do not have. `lacking.json` lists those parts,
// for `pinfold inspect` too.

import { notify } from "./host.js";

/** The error for using `what`. */
export function lackingError(what: string): Error {
  const message = `${what} is not available in Pinfold`;
  // Packages show the stack if there is one, and it would say nothing that the user can act on.
  return Object.assign(new Error(message), { code: "ENOSYS", stack: message });
}

/** Can be imported, promisified and extended, but throws when called or constructed. */
export function lackingFunction(what: string): () => never {
  return function lacking(): never {
    throw lackingError(what);
  };
}

/** A module all of whose functions are lacking. */
export function lackingModule(name: string): object {
  const get = (_: unknown, member: PropertyKey): unknown =>
    typeof member !== "string" || member === "then" || member === "__esModule"
      ? undefined
      : lackingFunction(`${name}.${member}`);
  return new Proxy({}, { get });
}

const mentioned = new Set<string>();

/** For a call that the package can do without: says once that it had no effect. */
export function ignored(what: string): void {
  if (!mentioned.has(what)) notify(`${what} is not available in Pinfold, so it has no effect`, "warning");
  mentioned.add(what);
}

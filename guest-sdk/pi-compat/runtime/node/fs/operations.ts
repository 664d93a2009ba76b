import * as files from "./files.js";
import * as tree from "./tree.js";

export type Operation = (...args: unknown[]) => unknown;

/** Every synchronous function, by its name without `Sync`. The other two forms are made from these. */
export const operations = Object.entries({ ...files, ...tree })
  .filter(([name]) => name.endsWith("Sync"))
  .map(([name, operation]): [string, Operation] => [name.slice(0, -"Sync".length), operation as Operation]);

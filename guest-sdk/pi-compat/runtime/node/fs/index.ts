import { callbackify } from "../util.js";
import type { Path } from "./common.js";
import { operations } from "./operations.js";
import { existsSync } from "./tree.js";

export { default as constants } from "../constants.js";
export { Dirent, Stats } from "./common.js";
export { default as promises } from "./promises.js";
export { createReadStream, createWriteStream, ReadStream, WriteStream } from "./streams.js";
export { unwatchFile, watch, watchFile } from "./watch.js";

const fs: Record<string, unknown> = {};

for (const [name, operation] of operations) {
  fs[`${name}Sync`] = operation;
  fs[name] = (...args: unknown[]): unknown => callbackify(operation)(...args);
}
fs.exists = (path: Path, callback: (exists: boolean) => void): unknown => setImmediate(callback, existsSync(path));
Object.assign(fs.realpath as object, { native: fs.realpath });

export default fs;

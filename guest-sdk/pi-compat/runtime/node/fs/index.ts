import { callbackify } from "../util.js";
import type { Path } from "./common.js";
import { type Operation, operations } from "./operations.js";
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
// These two also hand back the buffer, and so have promises of their own shape.
for (const [name, count] of Object.entries({ read: "bytesRead", write: "bytesWritten" })) {
  const transfer = fs[`${name}Sync`] as Operation;
  const promised = async (...args: unknown[]): Promise<Record<string, unknown>> => ({
    [count]: transfer(...args),
    buffer: args[1],
  });
  const withCallback = (...args: unknown[]): void => {
    const callback = args.pop() as Operation;
    callbackify(transfer)(...args, (error: unknown, bytes = 0) => callback(error, bytes, args[1]));
  };
  fs[name] = Object.assign(withCallback, { [Symbol.for("nodejs.util.promisify.custom")]: promised });
}
fs.exists = (path: Path, callback: (exists: boolean) => void): unknown => setImmediate(callback, existsSync(path));
Object.assign(fs.realpath as object, { native: fs.realpath });

export default fs;

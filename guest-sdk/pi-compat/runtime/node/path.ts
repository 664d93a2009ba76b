import { minimatch } from "minimatch";
import library from "#library/path-browserify/index.js";

const path = library as typeof import("node:path");

const forward = (name: string): string => name.replaceAll("\\", "/");
const backward = (name: string): string => name.replaceAll("/", "\\");

const matchesGlob = (name: string, pattern: string): boolean =>
  minimatch(name, pattern, { nonegate: true, nocomment: true });

/** Portable code builds Windows paths on every system, if only to leave them unused. */
const win32 = {
  sep: "\\",
  delimiter: ";",
  join: (...parts: string[]): string => backward(path.join(...parts.map(forward))),
  normalize: (name: string): string => backward(path.normalize(forward(name))),
  dirname: (name: string): string => backward(path.dirname(forward(name))),
  basename: (name: string, ending?: string): string => path.basename(forward(name), ending),
  extname: (name: string): string => path.extname(forward(name)),
  isAbsolute: (name: string): boolean => /^([a-z]:)?[\\/]/i.test(name),
};

export default Object.assign(path, { toNamespacedPath: (name: string): string => name, matchesGlob, win32 });

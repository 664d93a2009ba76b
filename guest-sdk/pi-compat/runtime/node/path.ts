import library from "#library/path-browserify/index.js";
import { lackingModule } from "../lacking.js";

const path = library as typeof import("node:path");

export default Object.assign(path, {
  toNamespacedPath: (name: string): string => name,
  win32: lackingModule("path.win32"),
});

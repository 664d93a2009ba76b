import { isAbsolute, join } from "node:path";
import { braceExpand, Minimatch } from "minimatch";
import { type Dirent, locate, type Path } from "./common.js";
import { existsSync, readdirSync } from "./tree.js";

interface Options {
  cwd?: Path;
  exclude?: string[] | ((entry: string | Dirent) => boolean);
  withFileTypes?: boolean;
}

/** A folder that is missing or may not be read holds no matches. */
function entriesOf(folder: string): Dirent[] {
  try {
    return existsSync(folder) ? (readdirSync(folder, { withFileTypes: true }) as Dirent[]) : [];
  } catch {
    return [];
  }
}

export function glob(patterns: string | string[], { cwd = ".", exclude = [], withFileTypes }: Options = {}): unknown[] {
  const found = new Map<string, string | Dirent>();
  const excluded = Array.isArray(exclude) ? exclude.map((pattern) => new Minimatch(pattern)) : [];
  const visit = (folder: string, matcher: Minimatch): void => {
    for (const entry of entriesOf(isAbsolute(folder) ? folder : join(locate(cwd), folder))) {
      const path = join(folder, entry.name);
      const result = withFileTypes ? entry : path;
      if (typeof exclude === "function" ? exclude(result) : excluded.some((other) => other.match(path))) continue;
      if (matcher.match(entry.isDirectory() ? `${path}/` : path)) found.set(path, result);
      if (entry.isDirectory() && matcher.match(path, true)) visit(path, matcher);
    }
  };
  for (const pattern of [patterns].flat().flatMap((written) => braceExpand(written))) {
    // Starting below the plain folders at its front spares a refusal for those above them.
    const start = /^[^*?[(]*\/(?=.)/.exec(pattern)?.[0] ?? ".";
    visit(start, new Minimatch(join(pattern), { nonegate: true, nocomment: true }));
  }
  return [...found.values()];
}

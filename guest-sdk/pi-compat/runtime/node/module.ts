import { fileURLToPath } from "node:url";
import { requireFrom } from "#boot";
import { nodeModuleNames } from "../specifiers.js";

export const builtinModules = nodeModuleNames();

export function isBuiltin(name: string): boolean {
  return name.startsWith("node:") || builtinModules.includes(name);
}

export function createRequire(location: string | URL): (specifier: string) => unknown {
  return requireFrom(String(location).startsWith("file:") ? fileURLToPath(location) : String(location));
}

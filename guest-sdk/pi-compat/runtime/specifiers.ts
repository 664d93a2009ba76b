// What a specifier that is not a path means: Node's modules, Pi's, or a dependency.

import { type Exports, hooks, native, requireFrom } from "#boot";
import { lackingFunction, lackingModule } from "./lacking.js";

const [runtime, libraries] = native.arguments;
const require = requireFrom(`${runtime}/specifiers.ts`);

/** Node's modules, by the file or library that provides each. */
const NODE: Record<string, string> = {
  assert: "./node/assert.ts",
  "assert/strict": "./node/assert.ts",
  async_hooks: "./node/async-hooks.ts",
  buffer: "./node/buffer.ts",
  child_process: "./node/child-process.ts",
  console: "./node/console.ts",
  constants: "./node/constants.ts",
  crypto: "./node/crypto/index.ts",
  diagnostics_channel: "#library/unenv/dist/runtime/node/diagnostics_channel.mjs",
  dns: "./node/dns.ts",
  "dns/promises": "./node/dns-promises.ts",
  events: "./node/events.ts",
  fs: "./node/fs/index.ts",
  "fs/promises": "./node/fs/promises.ts",
  http: "./node/http.ts",
  https: "./node/https.ts",
  module: "./node/module.ts",
  net: "./node/net.ts",
  os: "./node/os.ts",
  path: "./node/path.ts",
  "path/posix": "./node/path.ts",
  perf_hooks: "./node/perf-hooks.ts",
  process: "./node/process.ts",
  punycode: "#library/unenv/dist/runtime/node/punycode.mjs",
  querystring: "#library/unenv/dist/runtime/node/querystring.mjs",
  readline: "./node/readline.ts",
  "readline/promises": "./node/readline.ts",
  sea: "./node/sea.ts",
  sqlite: "./node/sqlite.ts",
  stream: "./node/stream.ts",
  "stream/consumers": "./node/stream-consumers.ts",
  "stream/promises": "#library/readable-stream/lib/stream/promises.js",
  "stream/web": "./web/streams.ts",
  string_decoder: "#library/string_decoder/lib/string_decoder.js",
  timers: "./node/timers.ts",
  "timers/promises": "./node/timers-promises.ts",
  tls: "./node/tls.ts",
  tty: "./node/tty.ts",
  url: "./node/url.ts",
  util: "./node/util.ts",
  "util/types": "./node/util-types.ts",
  vm: "./node/vm.ts",
  worker_threads: "./node/worker-threads.ts",
  zlib: "./node/zlib.ts",
};

/** Pi's modules, where packages get more than the library has. */
const PI: Record<string, string> = {
  "@earendil-works/pi-ai": "pi/modules/ai.ts",
  "@earendil-works/pi-ai/compat": "pi/modules/ai.ts",
  "@earendil-works/pi-coding-agent": "pi/modules/coding-agent.ts",
};

/** Node's newer modules exist only with the prefix, and npm has packages of the same names. */
const PREFIXED = ["sea", "sqlite", "test"];

type Lacking = typeof import("./lacking.json");
const lacking = (): Lacking => require("./lacking.json") as Lacking;
const loaded = new Map<string, object>();

/** Defines a property that is computed on first use, and that a package may replace. */
export function defineLazily(target: object, name: PropertyKey, compute: () => unknown, enumerable = true): void {
  const set = (value: unknown): unknown =>
    Reflect.defineProperty(target, name, { value, enumerable, configurable: true, writable: true });
  const get = (): unknown => {
    const value = compute();
    set(value);
    return value;
  };
  Object.defineProperty(target, name, { get, set, enumerable, configurable: true });
}

/** One of Node's modules as `require` gives it: the default export, with the named ones on it. */
export function nodeModule(name: string): object {
  let exports = loaded.get(name);
  if (exports) return exports;
  const source = require(NODE[name]) as Exports;
  exports = (source.default as object | undefined) ?? {};
  loaded.set(name, exports);
  for (const member of Object.keys(source)) {
    if (member !== "default" && !(member in exports)) defineLazily(exports, member, () => source[member]);
  }
  for (const member of (lacking().members as Record<string, string[]>)[name] ?? []) {
    (exports as Exports)[member] = lackingFunction(`${name}.${member}`);
  }
  return exports;
}

/** The names of Node's modules, those we lack included. */
export function nodeModuleNames(): string[] {
  return [...Object.keys(NODE), ...lacking().modules].filter((name) => !PREFIXED.includes(name));
}

function library(specifier: string, isImport: boolean): string {
  return native.resolve(libraries, specifier, isImport);
}

hooks.locate = (specifier, folder, isImport) => {
  if (specifier.startsWith("#library/")) return `${libraries}/node_modules/${specifier.slice("#library/".length)}`;
  if (specifier.startsWith("file:") || specifier.startsWith("/")) {
    const named = specifier.startsWith("/") ? specifier : decodeURIComponent(new URL(specifier).pathname);
    const path = native.resolve(folder, named, isImport);
    // Some packages find Pi from `process.argv`, and import it by its path.
    const name = /node_modules\/(@earendil-works\/[\w-]+)\/dist\/index\.js$/.exec(path)?.[1] ?? "";
    return Object.hasOwn(PI, name) && !folder.startsWith(libraries) ? `${runtime}/${PI[name]}` : path;
  }

  const inLibrary = folder.startsWith(libraries);
  // readable-stream asks for its own stand-ins for parts of Node.
  if (inLibrary && specifier === "abort-controller") return globalThis;
  const name = (inLibrary ? specifier.replace(/\/$/, "") : specifier).replace(/^node:/, "");
  if (Object.hasOwn(NODE, name) && !PREFIXED.includes(specifier)) return nodeModule(name);
  if (specifier.startsWith("node:")) return lackingModule(name);
  // It would open sockets of its own.
  if (specifier === "undici") return `${runtime}/web/undici.ts`;
  if (/^(@lydell\/)?node-pty$/.test(specifier)) return { spawn: (require("./node/node-pty.ts") as Exports).spawn };
  if (specifier === "better-sqlite3") return (require("./node/better-sqlite3.ts") as Exports).default as object;

  const current = specifier
    .replace(/^@mariozechner\/pi-/, "@earendil-works/pi-")
    .replace(/^@sinclair\/typebox/, "typebox");
  const ours = inLibrary || folder.startsWith(runtime);
  if (!ours && Object.hasOwn(PI, current)) return `${runtime}/${PI[current]}`;
  if (/^@earendil-works\/pi-(ai|agent-core|coding-agent|tui)(\/|$)/.test(current)) return library(current, isImport);
  // As on Pi, a package's own code gets our typebox, and its dependencies the one they came with.
  const isTypebox = /^typebox(\/(compile|value))?$/.test(current);
  if (isTypebox && !folder.slice(native.packageFolder.length).includes("/node_modules/"))
    return library(current, isImport);
  try {
    return native.resolve(folder.startsWith(runtime) ? libraries : folder, specifier, isImport);
  } catch (error) {
    if (/^typebox(\/|$)/.test(current)) return library(current, isImport);
    if (nodeModuleNames().includes(name)) return lackingModule(name);
    const message = `${(error as Error).message}, imported in ${folder}`;
    throw Object.assign(new Error(message), { code: isImport ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND" });
  }
};

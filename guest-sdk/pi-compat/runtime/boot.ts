// The module system. Rust runs this file first, so it cannot import; others reach it as `#boot`.
//
// A dependency is loaded when one of its names is first used, and so is every module of the runtime
// and the libraries. That keeps a start cheap, and lets a package import what we lack.

type Native = import("./native.js").Native;
type Exports = import("./native.js").Exports;
type Purpose = "names" | "star" | "effect";

interface Module {
  exports: Exports;
  isEsm: boolean;
}

/** The modules that have run: the package's, or those of one worker with its own `worker_threads`. */
interface Scope {
  modules: Map<string, Module>;
  threads?: object;
}

// Rust passes its functions in the place of `module`.
const native = module as unknown as Native;
const [runtime, libraries, kind] = native.arguments;
const shared: Scope = { modules: new Map() };
const isOurs = (path: string): boolean => path.startsWith(runtime) || path.startsWith(libraries);

// A snapshot must hold nothing that differs between starts, so whatever could bring such a thing in is counted.
const raw = { ...native };
const compiled = new Map<string, ReturnType<Native["load"]>>();
/** The runtime's imports of its own files. */
const unlinked: Request[] = [];
let touches = 0;

const journal: import("./native.js").Journal = {
  modules: new Map(),
  forbidsTouching: false,
  touches: () => touches + raw.clockReadings(),
  link() {
    for (const request of unlinked.splice(0)) {
      if (journal.modules.get(native.resolve(folderOf(request.importer), request.specifier, true)))
        void request.namespace;
    }
  },
  compile(path) {
    try {
      if (path.endsWith(".json")) return unwatched.exists(path);
      compiled.set(path, raw.load(path));
      return true;
    } catch {
      return false;
    }
  },
};

function touch(): void {
  touches++;
  if (journal.forbidsTouching) throw new Error("this cannot be done ahead of time");
}

const TIMELESS =
  /^(resolve|load|sourceLines|runJobs|encode|decode|segment|digest|compress|parseUrl|changeUrl|read|close|statOpen)$/;
const isFrozen = (path: unknown): boolean =>
  typeof path === "string" &&
  !path.includes("/..") &&
  (isOurs(path) || (kind === "stored" && path.startsWith(`${native.packageFolder}/`)));

for (const [name, call] of Object.entries(raw)) {
  if (typeof call !== "function" || TIMELESS.test(name)) continue;
  const onlyLooks = name === "stat" || name === "list" || name === "open";
  Reflect.set(native, name, (...args: unknown[]): unknown => {
    if (!onlyLooks || !isFrozen(args[0]) || (name === "open" && args[1] !== "r")) touch();
    return Reflect.apply(call, undefined, args);
  });
}
// Which variables are set is part of what a snapshot is good for.
native.environment = () => {
  const variables = raw.environment();
  if (variables.length > 0) touch();
  return variables;
};
let workspace: string | undefined;
Object.defineProperty(native, "workspaceFolder", {
  get(): string {
    touch();
    workspace ??= raw.workspace();
    return workspace;
  },
});
Math.random = () => native.randomNumber();

function withFile<Result>(path: string, mode: string, act: (descriptor: number) => Result): Result {
  const descriptor = raw.open(path, mode);
  try {
    return act(descriptor);
  } finally {
    raw.close(descriptor);
  }
}

const unwatched: import("./native.js").Unwatched = {
  readText: (path) => withFile(path, "r", (file) => raw.decode(raw.read(file, Infinity, undefined))),
  writeText: (path, text) => withFile(path, "wct", (file) => raw.write(file, raw.encode(text), undefined)),
  exists(path) {
    try {
      return Boolean(raw.stat(path, true));
    } catch {
      return false;
    }
  },
};

const hooks: import("./native.js").Hooks = {
  locate: (specifier) => specifier,
  settle() {},
};

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";
const isPath = (specifier: string): boolean => specifier[0] === "." || specifier[0] === "/";

function locate(specifier: string, folder: string, isImport: boolean): string | object {
  if (specifier === "#boot") return specifier;
  const isPlain = isPath(specifier) && (isOurs(folder) || !specifier.startsWith(libraries));
  return isPlain ? native.resolve(folder, specifier, isImport) : hooks.locate(specifier, folder, isImport);
}

function find(specifier: string, folder: string, isImport: boolean, scope: Scope): Module {
  const found = (/^(node:)?worker_threads$/.test(specifier) && scope.threads) || locate(specifier, folder, isImport);
  if (typeof found !== "string") return { exports: found as Exports, isEsm: false };
  const home = isOurs(found) ? shared : scope;
  const known = home.modules.get(found);
  if (known && journal.modules.get(found) === false) touches++;
  return known ?? run(found, home);
}

function run(path: string, scope: Scope): Module {
  const require = requireFrom(path, scope);
  const record = { exports: {}, isEsm: false, id: path, filename: path, loaded: false, require };
  const before = journal.touches();
  scope.modules.set(path, record);
  journal.modules.set(path, true);
  try {
    if (path.endsWith(".json")) {
      record.exports = JSON.parse(unwatched.readText(path).trim());
    } else if (path.endsWith(".node")) {
      throw Object.assign(new Error(`${path} is a native addon, which cannot run in Pinfold`), { code: "ENOSYS" });
    } else {
      const body = (compiled.get(path) ?? raw.load(path))(new Link(record, path, scope), require, path, folderOf(path));
      const work = body.length === 0 ? body.call(undefined) : body.call(record.exports, record.exports, record);
      if (record.isEsm && work) hooks.settle(work);
    }
  } catch (error) {
    scope.modules.delete(path);
    journal.modules.set(path, false);
    throw error;
  }
  journal.modules.set(path, journal.touches() === before);
  record.loaded = true;
  return record;
}

function requireFrom(path: string, scope = shared): (specifier: string) => unknown {
  const require = (specifier: string): unknown => find(specifier, folderOf(path), false, scope).exports;
  require.resolve = (specifier: string): string => {
    const found = locate(specifier, folderOf(path), false);
    return typeof found === "string" ? found : specifier;
  };
  require.cache = {};
  return require;
}

function importFrom(path: string, specifier: string, scope = shared): Exports {
  const target = find(specifier, folderOf(path), true, scope);
  if (target.isEsm) return target.exports;
  // TypeScript takes a compiled module's own default export; Node takes all of its exports.
  const unwraps = /\.[cm]?tsx?$/.test(path) && target.exports?.__esModule && "default" in target.exports;
  const get = (_: unknown, name: PropertyKey): unknown =>
    name === "default" && !unwraps ? target.exports : target.exports?.[name];
  const has = (_: unknown, name: PropertyKey): boolean => name === "default" || name in Object(target.exports);
  return new Proxy<Exports>(Object.create(null), {
    get,
    has,
    ownKeys: () => [...new Set([...Object.keys(target.exports ?? {}), "default"])],
    getOwnPropertyDescriptor: (_, name) =>
      has(_, name) ? { get: () => get(_, name), enumerable: true, configurable: true } : undefined,
  });
}

/** One `import` or `export from` statement. */
class Request {
  constructor(
    readonly importer: string,
    readonly specifier: string,
    readonly purpose: Purpose,
    readonly scope: Scope,
  ) {}

  get namespace(): Exports {
    const value = importFrom(this.importer, this.specifier, this.scope);
    Object.defineProperty(this, "namespace", { value });
    return value;
  }
}

function define(target: Exports, name: PropertyKey, get: () => unknown): void {
  Object.defineProperty(target, name, { get, enumerable: true, configurable: true });
}

/** `own`, with the names of `export *` added as they are asked for. */
function withStars(own: Exports, stars: Request[]): Exports {
  // Stars may form a cycle.
  const searching = new Set<PropertyKey>();
  const has = (_: Exports, name: PropertyKey): boolean => {
    if (name in own) return true;
    // `await import()` asks for `then`, which must not load every module behind a star.
    if (typeof name !== "string" || name === "default" || name === "then" || searching.has(name)) return false;
    searching.add(name);
    try {
      const source = stars.find((star) => name in star.namespace)?.namespace;
      if (source) define(own, name, () => source[name]);
      return source !== undefined;
    } finally {
      searching.delete(name);
    }
  };
  return new Proxy<Exports>(own, {
    has,
    get: (_, name) => (has(_, name) ? own[name] : undefined),
    ownKeys(_) {
      for (const star of stars.splice(0)) {
        for (const name of Object.keys(star.namespace)) {
          if (name !== "default" && !(name in own)) define(own, name, () => star.namespace[name]);
        }
      }
      return Reflect.ownKeys(own);
    },
  });
}

/** What `src/modules/link.rs` turns a module's `import` and `export` into. */
class Link {
  readonly #requests: Request[] = [];
  #meta: object | undefined;

  constructor(
    readonly record: Module,
    readonly path: string,
    readonly scope: Scope,
  ) {}

  request(specifier: string, purpose: Purpose): Request {
    const request = new Request(this.path, specifier, purpose, this.scope);
    this.#requests.push(request);
    if (this.path.startsWith(runtime) && specifier[0] === ".") unlinked.push(request);
    return request;
  }

  start(getters: Record<string, () => unknown>): void {
    const own: Exports = Object.create(null);
    for (const name in getters) define(own, name, getters[name]);
    if (!("__esModule" in own)) Object.defineProperty(own, "__esModule", { value: true });
    const stars = this.#requests.filter((request) => request.purpose === "star");
    this.record.exports = stars.length > 0 ? withStars(own, stars) : own;
    this.record.isEsm = true;

    const ours = isOurs(this.path);
    for (const request of this.#requests) {
      if (request.purpose === "effect" || (!ours && isPath(request.specifier))) void request.namespace;
    }
  }

  async import(specifier: unknown): Promise<Exports> {
    await undefined;
    return importFrom(this.path, String(specifier), this.scope);
  }

  get meta(): object {
    const toUrl = (path: string): string => `file://${encodeURI(path).replace(/[?#]/g, encodeURIComponent)}`;
    this.#meta ??= {
      url: toUrl(this.path),
      filename: this.path,
      dirname: folderOf(this.path),
      resolve: (specifier: string): string => {
        const found = locate(specifier, folderOf(this.path), true);
        return typeof found === "string" ? toUrl(found) : specifier;
      },
    };
    return this.#meta;
  }
}

const requireApart = (path: string, threads: object): unknown => requireFrom(path, { modules: new Map(), threads });

shared.modules.set("#boot", {
  exports: { native, hooks, journal, unwatched, requireFrom, requireApart, importFrom },
  isEsm: true,
});
Object.assign(exports, run(`${runtime}/main.ts`, shared).exports);

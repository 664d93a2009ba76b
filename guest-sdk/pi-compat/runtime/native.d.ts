// The types of `#boot`: what Rust provides, and the module system of `boot.ts`.

export type Pair = [string, string];
export type Part = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };
export type Output = { content: Part[]; details: string | undefined; isError: boolean };
export type CallKind = "tool" | "rewrite" | "gate" | "result" | "command" | "completion" | "event" | "provider";
export type Call = { kind: CallKind; id: number; name: string; text: string; callId: string; output: Output };
export type Message = Call | { kind: "cancel"; id: number } | { kind: "shutdown" };
export type Stat = [type: number, size: number, accessed: number, modified: number, created: number];
export type Exports = Record<PropertyKey, unknown>;
export type Body = (this: unknown, exports?: unknown, module?: unknown) => Promise<void> | undefined;

/** Every failure is an `Error` with a `code`. */
export interface Native {
  arguments: [runtime: string, libraries: string, kind: string, home: string, system: string, ...scripts: string[]];
  packageName: string;
  packageFolder: string;
  privateFolder: string;
  workspaceFolder: string;
  workspace(): string;
  environment(): Pair[];

  resolve(folder: string, specifier: string, isImport: boolean): string;
  load(path: string): (link: unknown, require: unknown, path: string, folder: string) => Body;
  saveModules(): void;
  sourceLines(path: string): number[] | undefined;
  clockReadings(): number;
  discardSnapshot(): void;
  newRealm(): object;
  randomNumber(): number;
  runJobs(): void;
  wait(ids: number[], milliseconds: number | undefined): number[];
  release(id: number): void;

  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array): string;
  random(length: number): Uint8Array;
  segment(text: string, granularity: string): string[];
  digest(algorithm: string, data: Uint8Array): Uint8Array<ArrayBuffer> | undefined;
  compress(operation: string, data: Uint8Array): Uint8Array;
  parseUrl(text: string, base?: string): string[] | undefined;
  changeUrl(href: string, part: string, value: string): string[] | undefined;

  open(path: string, mode: string): number;
  close(descriptor: number): void;
  read(descriptor: number, length: number, position: number | undefined): Uint8Array;
  write(descriptor: number, bytes: Uint8Array, position: number | undefined): void;
  truncate(descriptor: number, length: number): void;
  sync(descriptor: number): void;
  setTimes(path: string, accessed: number, modified: number): void;
  statOpen(descriptor: number): Stat;
  stat(path: string, follow: boolean): Stat;
  list(path: string): [name: string, type: number][];
  makeFolder(path: string): void;
  removeFolder(path: string): void;
  removeFile(path: string): void;
  rename(from: string, to: string): void;
  link(from: string, to: string): void;
  symlink(target: string, path: string): void;
  readLink(path: string): string;
  print(bytes: Uint8Array): void;

  httpSend(method: string, url: string, headers: Pair[], body: Uint8Array): number;
  httpResponse(id: number): [status: number, headers: Pair[], body: number];
  httpRead(id: number): Uint8Array | undefined;

  registerTool(name: string, description: string, parameters: string, options: string): void;
  registerCommand(name: string, description: string, completes: boolean): void;
  registerSwitch(name: string, description: string, initial: boolean): void;
  registerTextFlag(name: string, description: string, initial: string | undefined): void;
  registerHook(name: string, tools: string[]): void;
  registerProvider(name: string, config: string): void;
  flag(name: string): string | undefined;
  request(method: string, parameters: string): string;
  start(method: string, parameters: string): number;
  step(id: number, block: boolean): [last: boolean, value: string] | undefined;
  send(id: number, value: string): void;

  openInbox(): number;
  receive(): Message | undefined;
  update(id: number, value: string): void;
  respond(id: number, kind: CallKind, value: unknown): void;
  fail(id: number, message: string): void;
}

/** What the module system leaves to modules that it has loaded. */
export interface Hooks {
  /** The file that a bare specifier means, or else the exports that stand for it. */
  locate(specifier: string, folder: string, isImport: boolean): string | object;
  /** Runs the event loop until a module's top-level `await` is through. */
  settle(work: Promise<void>): void;
}

/** What has been loaded, and whether it touched anything that differs between starts. */
export interface Journal {
  /** In the order of first use, each with whether it touched nothing. */
  modules: Map<string, boolean>;
  /** While it is set, a touch throws and has no effect. */
  forbidsTouching: boolean;
  touches(): number;
  /** Joins imports to the modules that have run and touched nothing, which spares every start the search. */
  link(): void;
  /** Makes a module ready to run, and says whether it could. */
  compile(path: string): boolean;
}

/** Files for the runtime's own use, which count as no touch. */
export interface Unwatched {
  readText(path: string): string;
  writeText(path: string, text: string): void;
  exists(path: string): boolean;
}

export const journal: Journal;
export const unwatched: Unwatched;
/** A `require` for a worker, which runs the package's modules anew and has its own `worker_threads`. */
export function requireApart(path: string, threads: object): (specifier: string) => unknown;
export const native: Native;
export const hooks: Hooks;
/** A `require` for the module at `path`. */
export function requireFrom(path: string): (specifier: string) => unknown;
/** What `import * as` gives the module at `path`. */
export function importFrom(path: string, specifier: string): Exports;

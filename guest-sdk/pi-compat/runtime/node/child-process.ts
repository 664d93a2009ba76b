import EventEmitter from "node:events";
import { Readable, Writable } from "node:stream";
import { request } from "../host.js";
import type { ProcessSpawn } from "../interface.js";
import { settle } from "../loop.js";
import { abortError } from "../web/abort.js";
import { concatenate, type Data, type Encoding, fromBytes, toBytes } from "./bytes.js";
import { appendFileSync, pathOfDescriptor } from "./fs/files.js";
import {
  argumentsOfPi,
  invocation,
  type ProgramOptions,
  type Running,
  signalName,
  start,
  terminalLoan,
} from "./programs.js";

interface Options extends ProgramOptions {
  stdio?: string | (string | number | null | undefined)[];
  input?: Data;
  encoding?: Encoding;
  timeout?: number;
  killSignal?: string | number;
  signal?: AbortSignal;
}

type Callback = (error: Error | null, stdout: unknown, stderr: unknown) => void;
type Finished = { status: number | null; signal: string | null; stdout: unknown; stderr: unknown; error?: Error };

const running = new Map<number, ChildProcess>();

/** `process.kill`, which reaches only the package's own children. A child always leads its group. */
export function killChild(pid: number, signal?: string | number): boolean {
  if (running.get(Math.abs(pid))?.kill(signal)) return true;
  throw Object.assign(new Error("kill ESRCH"), { code: "ESRCH", syscall: "kill" });
}

/** Sorts out the optional arguments that follow a program's name. */
function sort(rest: unknown[]): [string[], Options, Callback | undefined] {
  const options = rest.find((item) => item && typeof item === "object" && !Array.isArray(item));
  return [rest.find(Array.isArray) ?? [], options ?? {}, rest.find((item) => typeof item === "function") as Callback];
}

const inherits = ({ stdio }: Options): boolean => (Array.isArray(stdio) ? stdio[1] : stdio) === "inherit";

/** The host says `EINVAL` of a program that it cannot find. */
function spawnError(error: unknown, path: string): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  const named = code === "EINVAL" ? "ENOENT" : code;
  return Object.assign(new Error(`spawn ${path} ${named}: ${message}`), {
    code: named,
    syscall: `spawn ${path}`,
    path,
  });
}

function failed(command: string, stderr: unknown, details: object): Error {
  return Object.assign(new Error(`Command failed: ${command}\n${stderr}`), { cmd: command }, details);
}

export class ChildProcess extends EventEmitter {
  readonly pid: number | undefined;
  readonly stdin: Writable | null;
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
  readonly stdio: unknown[];
  exitCode: number | null = null;
  signalCode: string | null = null;
  killed = false;
  readonly #program: Running;

  constructor(file: string, args: string[], options: Options) {
    super();
    const modes = [0, 1, 2].map(
      (index) => (Array.isArray(options.stdio) ? options.stdio[index] : options.stdio) ?? "pipe",
    );
    const output = (mode: unknown): Readable | null => (mode === "pipe" ? new Readable({ read(): void {} }) : null);
    this.stdout = output(modes[1]);
    this.stderr = output(modes[2]);
    // The package may close a descriptor as soon as it has passed it on.
    const files = { stdout: pathOfDescriptor(modes[1]), stderr: pathOfDescriptor(modes[2]) };
    const program = start(
      invocation(file, args, options),
      (stream, bytes) => {
        this[stream]?.push(fromBytes(bytes));
        if (files[stream]) appendFileSync(files[stream], bytes);
      },
      inherits(options),
    );
    this.#program = program;
    this.pid = program.pid;
    this.stdin = modes[0] === "pipe" ? input(program) : null;
    if (!this.stdin) program.closeInput();
    this.stdio = [this.stdin, this.stdout, this.stderr];
    if (this.pid !== undefined) {
      running.set(this.pid, this);
      queueMicrotask(() => this.emit("spawn"));
    }
    void this.#follow(file, options);
  }

  async #follow(file: string, { timeout, killSignal, signal }: Options): Promise<void> {
    const timer = timeout ? setTimeout(() => this.kill(killSignal), timeout) : undefined;
    const abort = (): void => void (this.kill(killSignal) && this.emit("error", abortError(signal)));
    if (signal?.aborted) setImmediate(abort);
    signal?.addEventListener("abort", abort);
    const ending = await this.#program.ended.catch((error) => spawnError(error, file));
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    running.delete(this.pid ?? 0);

    const streams = [this.stdout, this.stderr].filter((stream) => stream !== null);
    const closed = streams
      .filter((stream) => !stream.destroyed)
      .map((stream) => new Promise((resolve) => stream.once("close", resolve)));
    for (const stream of streams) stream.push(null);
    if (ending instanceof Error) {
      this.exitCode = -2;
      this.emit("error", ending);
    } else {
      this.exitCode = ending?.code ?? null;
      this.signalCode = signalName(ending?.signal ?? null);
      this.emit("exit", this.exitCode, this.signalCode);
    }
    for (const stream of streams)
      if (stream.readableFlowing === null && !stream.listenerCount("readable")) stream.resume();
    await Promise.all(closed);
    this.emit("close", this.exitCode, this.signalCode);
  }

  kill(signal?: string | number): boolean {
    const sent = this.exitCode === null && this.signalCode === null && this.#program.kill(signal);
    this.killed ||= sent && signal !== 0;
    return sent;
  }

  /** Children end with the session either way. */
  ref(): void {}
  unref(): void {}
}

function input(program: Running): Writable {
  return new Writable({
    write(chunk: Uint8Array, _encoding, done): void {
      done(program.write(chunk) ? null : Object.assign(new Error("write EPIPE"), { code: "EPIPE" }));
    },
    final(done): void {
      program.closeInput();
      done();
    },
  });
}

export function spawn(file: string, ...rest: unknown[]): ChildProcess {
  const [args, options] = sort(rest);
  return new ChildProcess(file, args, options);
}

export function execFile(file: string, ...rest: unknown[]): ChildProcess {
  const [args, options, callback] = sort(rest);
  const child = new ChildProcess(file, args, { ...options, stdio: "pipe" });
  const chunks: Uint8Array[][] = [[], []];
  child.stdout?.on("data", (chunk) => chunks[0].push(toBytes(chunk)));
  child.stderr?.on("data", (chunk) => chunks[1].push(toBytes(chunk)));
  let failure: Error | null = null;
  child.on("error", (error) => (failure ??= error));
  child.on("close", (code, signal) => {
    const { encoding = "utf8" } = options;
    const [stdout, stderr] = chunks.map((list) => fromBytes(concatenate(list), encoding));
    if (code !== 0) failure ??= failed([file, ...args].join(" "), stderr, { code, signal, killed: child.killed });
    callback?.(failure, stdout, stderr);
  });
  return child;
}

export function exec(command: string, ...rest: unknown[]): ChildProcess {
  const [, options, callback] = sort(rest);
  return execFile(command, { ...options, shell: options.shell ?? true }, callback);
}

for (const run of [exec, execFile]) {
  Reflect.set(run, Symbol.for("nodejs.util.promisify.custom"), (file: string, ...rest: unknown[]): Promise<unknown> => {
    const { promise, resolve, reject } = Promise.withResolvers();
    const done: Callback = (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: run(file, ...rest, done) });
  });
}

type Captured = { code: number | null; signal: number | null; output: Uint8Array[] };

function runPi(parameters: ProcessSpawn, stdin?: Uint8Array): Captured {
  const chunks = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
  const child = start(parameters, (stream, bytes) => chunks[stream].push(bytes));
  if (stdin) child.write(stdin);
  child.closeInput();
  return { code: null, signal: null, ...settle(child.ended), output: [chunks.stdout, chunks.stderr].map(concatenate) };
}

function run(parameters: ProcessSpawn, options: Options): Captured {
  const stdin = options.input === undefined ? undefined : toBytes(options.input);
  if (inherits(options) && terminalLoan.isWanted) return { ...request("process.interact", parameters), output: [] };
  if (argumentsOfPi(parameters)) return runPi(parameters, stdin);
  const ending = request("process.exec", {
    ...parameters,
    stdin: stdin?.toBase64(),
    timeoutMs: options.timeout || undefined,
  });
  return { ...ending, output: [ending.stdout, ending.stderr].map((text) => Uint8Array.fromBase64(text)) };
}

export function spawnSync(file: string, ...rest: unknown[]): Finished {
  const [args, options] = sort(rest);
  try {
    const { code, signal, output } = run(invocation(file, args, options), options);
    const [stdout = null, stderr = null] = output.map((bytes) => fromBytes(bytes, options.encoding));
    return Object.assign(
      { status: code, signal: signalName(signal), stdout, stderr },
      { output: [null, stdout, stderr] },
    );
  } catch (error) {
    return { status: null, signal: null, stdout: null, stderr: null, error: spawnError(error, file) };
  }
}

export function execFileSync(file: string, ...rest: unknown[]): unknown {
  const finished = spawnSync(file, ...rest);
  if (finished.error) throw finished.error;
  if (finished.status !== 0) throw failed([file, ...sort(rest)[0]].join(" "), finished.stderr, finished);
  return finished.stdout;
}

export function execSync(command: string, options: Options = {}): unknown {
  return execFileSync(command, { ...options, shell: options.shell ?? true });
}

// Programs run by the host, below both `child_process` and `pi.exec`.

import { resolve } from "node:path";
import { holds, Pending } from "../host.js";
import type { Ending, ProcessSpawn } from "../interface.js";
import { PiChild } from "../pi/child.js";
import { programName, redirect } from "../places.js";
import { SIGNALS } from "./constants.js";
import { addedVariables } from "./process.js";

export interface ProgramOptions {
  cwd?: string | URL;
  env?: Record<string, unknown>;
  shell?: boolean | string;
}

/** The parameters of `process.exec` and `process.spawn`. */
export function invocation(file: string, args: readonly unknown[], { cwd, env, shell }: ProgramOptions): ProcessSpawn {
  const words = args.map(String);
  const folder = cwd instanceof Object ? decodeURIComponent(cwd.pathname) : cwd;
  return {
    program: programName(shell ? (shell === true ? "sh" : shell) : file),
    arguments: shell ? ["-c", [file, ...words].join(" ")] : words,
    folder: folder ? redirect(resolve(folder)) : undefined,
    environment: addedVariables(env),
  };
}

export function signalName(number: number | null): string | null {
  return number ? (Object.keys(SIGNALS).find((name) => SIGNALS[name] === number) ?? `SIG${number}`) : null;
}

export type OnOutput = (stream: "stdout" | "stderr", bytes: Uint8Array) => void;

/** A running program. One that could not start has no `pid`, and `ended` rejects. */
export interface Running {
  readonly pid: number | undefined;
  readonly ended: Promise<Ending | undefined>;
  /** These two give false if it has ended. */
  write(bytes: Uint8Array): boolean;
  kill(signal?: string | number): boolean;
  closeInput(): void;
}

/** Set while a component has stopped drawing, to let a program have the terminal. */
export const terminalLoan = { isWanted: false };

/** Pi's own arguments, if it is Pi that is started. Someone who granted only the real program gets that. */
export function argumentsOfPi({ program, arguments: words }: ProcessSpawn): string[] | undefined {
  const isScript =
    /(^|\/)(node|bun)$/.test(program) && /pi-coding-agent\/dist\/(bundle\/)?cli\.js$/.test(words?.[0] ?? "");
  if (isScript) return words?.slice(1);
  return /(^|\/)pi$/.test(program) && (holds("subagent") || !holds(`exec:${program}`)) ? (words ?? []) : undefined;
}

function onTerminal(parameters: ProcessSpawn): Running {
  const pending = new Pending("process.interact", parameters);
  const kill = (): boolean => {
    pending.cancel();
    return true;
  };
  return { pid: undefined, ended: pending.result, write: () => false, kill, closeInput(): void {} };
}

export function start(parameters: ProcessSpawn, onOutput: OnOutput, inherits = false): Running {
  if (inherits && terminalLoan.isWanted) return onTerminal(parameters);
  const words = argumentsOfPi(parameters);
  return words ? new PiChild(words, parameters.folder, onOutput) : new Program(parameters, onOutput);
}

class Program implements Running {
  pid: number | undefined;
  readonly ended: Promise<Ending | undefined>;
  #signal: number | null = null;
  readonly #pending: Pending<"process.spawn">;

  constructor(parameters: ProcessSpawn, onOutput: OnOutput) {
    this.#pending = new Pending("process.spawn", parameters, (update) => {
      this.pid ??= update.pid;
      if (update.stdout) onOutput("stdout", Uint8Array.fromBase64(update.stdout));
      if (update.stderr) onOutput("stderr", Uint8Array.fromBase64(update.stderr));
    });
    // A confined program's death by a signal reads as a shell reports it.
    this.ended = this.#pending.result.then((ending) =>
      this.#signal && ending?.code === 128 + this.#signal ? { code: null, signal: this.#signal } : ending,
    );
    // Node knows the pid as soon as `spawn` returns.
    this.#pending.step(true);
  }

  write(bytes: Uint8Array): boolean {
    return this.#send({ stdin: bytes.toBase64() });
  }

  closeInput(): void {
    this.#send({ closeStdin: true });
  }

  kill(signal: string | number = "SIGTERM"): boolean {
    if (signal === 0) return true;
    this.#signal = SIGNALS[signal] ?? Number(signal);
    return this.#send({ signal: this.#signal });
  }

  /** False if the program has ended. */
  #send(message: object): boolean {
    try {
      this.#pending.send(message);
      return true;
    } catch {
      return false;
    }
  }
}

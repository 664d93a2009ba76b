// `node-pty`, a native addon, on a pseudo-terminal that the host holds.

import EventEmitter from "node:events";
import { native } from "#boot";
import { messageOf, Pending } from "../host.js";
import type { ProcessOrder } from "../interface.js";
import { SIGNALS } from "./constants.js";
import { invocation, type ProgramOptions } from "./programs.js";

type Options = ProgramOptions & { name?: string; cols?: number; rows?: number };

class Terminal extends EventEmitter {
  pid = 0;
  readonly #pending: Pending<"process.pty">;
  readonly #decoder = new TextDecoder();

  constructor(
    readonly process: string,
    args: string[],
    options: Options,
    readonly cols = options.cols ?? 80,
    readonly rows = options.rows ?? 24,
  ) {
    super();
    const parameters = invocation(process, args, {
      ...options,
      env: { ...options.env, TERM: options.name ?? "xterm" },
    });
    this.#pending = new Pending("process.pty", { ...parameters, columns: cols, rows }, ({ pid, stdout }) => {
      this.pid = pid ?? this.pid;
      if (stdout) this.emit("data", this.#decoder.decode(Uint8Array.fromBase64(stdout), { stream: true }));
    });
    this.#pending.result.then(
      (ending) => this.emit("exit", { exitCode: ending?.code ?? 0, signal: ending?.signal ?? 0 }),
      (error) => {
        this.emit("data", `${messageOf(error)}\r\n`);
        this.emit("exit", { exitCode: 1, signal: 0 });
      },
    );
    this.#pending.step(true);
  }

  #listen(event: string, listener: (value: unknown) => void): { dispose(): void } {
    this.on(event, listener);
    return { dispose: () => void this.off(event, listener) };
  }

  #send(order: Partial<ProcessOrder>): void {
    try {
      this.#pending.send(order);
    } catch {
      // It has ended.
    }
  }

  readonly onData = (listener: (value: unknown) => void): object => this.#listen("data", listener);
  readonly onExit = (listener: (value: unknown) => void): object => this.#listen("exit", listener);
  readonly write = (text: string): void => this.#send({ stdin: native.encode(text).toBase64() });
  readonly kill = (signal = "SIGHUP"): void => this.#send({ signal: SIGNALS[signal] });
  readonly pause = (): void => this.#pending.pause();
  readonly resume = (): void => this.#pending.resume();
  /** It keeps its first size. */
  resize(): void {}
}

export const spawn = (file: string, args: string[] = [], options: Options = {}): Terminal =>
  new Terminal(file, args, options);

import EventEmitter, { on } from "node:events";
import type { Readable } from "node:stream";
import { lackingFunction } from "../lacking.js";

/** Splits a stream into lines. There is no terminal to prompt on. */
export class Interface extends EventEmitter {
  closed = false;
  readonly question = lackingFunction("readline's question");
  readonly #decoder = new TextDecoder();
  #rest = "";

  constructor(readonly input: Readable) {
    super();
    input.on("data", (chunk: string | Uint8Array) => {
      const text = typeof chunk === "string" ? chunk : this.#decoder.decode(chunk, { stream: true });
      const lines = (this.#rest + text).split(/\r?\n/);
      this.#rest = lines.pop() ?? "";
      for (const line of lines) if (!this.closed) this.emit("line", line);
    });
    input.on("error", (error) => this.emit("error", error));
    input.on("end", () => {
      if (this.#rest && !this.closed) this.emit("line", this.#rest);
      this.close();
    });
  }

  pause(): void {
    this.input.pause();
  }

  resume(): void {
    this.input.resume();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.emit("close");
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    if (this.closed) return;
    for await (const [line] of on(this, "line", { close: ["close"] })) yield line;
  }
}

export function createInterface(options: Readable | { input: Readable }): Interface {
  return new Interface("input" in options ? options.input : options);
}

/** A package's output is no terminal, so it has no cursor to move. */
const still = (): boolean => true;

export {
  still as clearLine,
  still as clearScreenDown,
  still as cursorTo,
  still as emitKeypressEvents,
  still as moveCursor,
};

// Workers take turns on the one thread. Each has its own copy of the package's modules.

import EventEmitter from "node:events";
import { requireApart } from "#boot";
import { locate } from "./fs/common.js";

export const isMainThread = true;
export const threadId = 0;
export const parentPort = null;
export const workerData = null;

export class MessagePort extends EventEmitter {
  other: MessagePort | undefined;
  onmessage: ((event: { data: unknown }) => void) | undefined;
  /** Takes what a listener throws. */
  onFailure: ((error: unknown) => void) | undefined;
  readonly waiting: unknown[] = [];

  constructor() {
    super();
    this.on("newListener", () => setImmediate(() => this.#deliver()));
  }

  postMessage(value: unknown): void {
    const { other } = this;
    other?.waiting.push(structuredClone(value));
    if (other) setImmediate(() => other.#deliver());
  }

  /** Messages wait until someone listens. */
  #deliver(): void {
    while (this.waiting.length > 0 && (this.onmessage || this.listenerCount("message") > 0)) {
      const data = this.waiting.shift();
      try {
        this.emit("message", data);
        this.onmessage?.({ data });
      } catch (error) {
        if (!this.onFailure) throw error;
        this.onFailure(error);
      }
    }
  }

  addEventListener(type: string, listener: (event: object) => void): void {
    this.on(type, (data) => listener({ type, data }));
  }

  close(): void {
    for (const port of [this.other, this]) {
      if (!port?.other) continue;
      port.other = undefined;
      setImmediate(() => port.emit("close"));
    }
  }

  start(): void {}
  ref(): void {}
  unref(): void {}
}

export class MessageChannel {
  readonly port1 = new MessagePort();
  readonly port2 = new MessagePort();

  constructor() {
    [this.port1.other, this.port2.other] = [this.port2, this.port1];
  }
}

export function receiveMessageOnPort(port: MessagePort): object | undefined {
  return port.waiting.length > 0 ? { message: port.waiting.shift() } : undefined;
}

let started = 0;

export class Worker extends EventEmitter {
  readonly threadId = ++started;
  readonly #channel = new MessageChannel();
  #hasEnded = false;

  constructor(source: string | URL, options: { eval?: boolean; workerData?: unknown } = {}) {
    super();
    const { port1, port2 } = this.#channel;
    port1.on("message", (value) => this.emit("message", value));
    port1.once("close", () => this.#end(0));
    port2.onFailure = (error) => this.#fail(error);
    const own = {
      isMainThread: false,
      threadId: this.threadId,
      parentPort: port2,
      workerData: structuredClone(options.workerData),
    };
    const path = options.eval ? locate("[worker]") : locate(source);
    const require = requireApart(path, { Worker, MessageChannel, MessagePort, receiveMessageOnPort, ...own });
    setImmediate(() => {
      this.emit("online");
      try {
        if (options.eval) new Function("require", "module", String(source))(require, { exports: {} });
        else require(path);
      } catch (error) {
        this.#fail(error);
      }
      // One that listens for nothing is done. It may still have timers, so its messages go on being passed.
      if (!port2.onmessage && port2.listenerCount("message") === 0) this.#endOnceHeard();
    });
  }

  #endOnceHeard(): void {
    const { port1 } = this.#channel;
    if (port1.waiting.length > 0) setImmediate(() => this.#end(0));
    else port1.once("message", () => setImmediate(() => this.#end(0)));
  }

  #fail(error: unknown): void {
    this.#channel.port1.close();
    this.emit("error", error);
    this.#end(1);
  }

  #end(code: number): void {
    if (!this.#hasEnded) setImmediate(() => this.emit("exit", code));
    this.#hasEnded = true;
  }

  postMessage(value: unknown): void {
    this.#channel.port1.postMessage(value);
  }

  async terminate(): Promise<number> {
    this.#end(1);
    this.#channel.port1.close();
    return 1;
  }

  ref(): void {}
  unref(): void {}
}

// TCP, on connections that the host holds under `net:`.

import EventEmitter from "node:events";
import { Duplex } from "node:stream";
import { Pending } from "../host.js";
import type { SocketNews, SocketOrder } from "../interface.js";
import { lackingError } from "../lacking.js";
import { isIPv6 } from "./addresses.js";

export { BlockList, isIP, isIPv4, isIPv6 } from "./addresses.js";

type Done = (error?: Error | null) => void;
export type Place = { port?: number | string; host?: string; path?: string; timeout?: number; signal?: AbortSignal };

/** Well under the largest value that may cross to the host. */
const LARGEST_WRITE = 256 * 1024;

/** The host's message starts with Node's code. */
function socketError(error: unknown, syscall: string): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  return Object.assign(new Error(`${syscall} ${message}`), {
    code: /^(E[A-Z]+): /.exec(message)?.[1] ?? code,
    syscall,
  });
}

/** Sorts out `(port, host, options, callback)`, any of which may be missing. */
export function placeOf(args: unknown[]): [Place, (() => void) | undefined] {
  const [first, second] = args;
  const named =
    typeof first === "object"
      ? {}
      : Number.isNaN(Number(first ?? 0)) && typeof first === "string"
        ? { path: first }
        : { port: typeof first === "function" ? 0 : (first as number) };
  const options = args.find((item) => item && typeof item === "object");
  const place: Place = { ...named, ...(typeof second === "string" && { host: second }), ...(options as object) };
  if (place.path && !place.port) throw lackingError("A Unix socket");
  return [place, args.find((item) => typeof item === "function") as () => void];
}

export class Socket extends Duplex {
  connecting = false;
  remoteAddress: string | undefined;
  remotePort: number | undefined;
  localPort: number | undefined;
  readonly localAddress = "127.0.0.1";
  #link: Pending<"net.connect"> | Pending<"net.accept"> | undefined;
  /** The host takes one order at a time. */
  #step = Promise.withResolvers<void>();
  #turn: Promise<unknown> = this.#step.promise;
  #idle: NodeJS.Timeout | undefined;

  constructor(options: { allowHalfOpen?: boolean; signal?: AbortSignal } = {}) {
    super({ allowHalfOpen: options.allowHalfOpen ?? false, signal: options.signal, readableHighWaterMark: 1 << 20 });
  }

  get readyState(): string {
    return this.connecting ? "opening" : this.destroyed ? "closed" : "open";
  }

  connect(...args: unknown[]): this {
    const [{ host = "localhost", port, timeout }, callback] = placeOf(args);
    if (callback) this.once("connect", callback);
    if (timeout) this.setTimeout(timeout);
    this.connecting = true;
    const parameters = {
      host: isIPv6(host) ? new URL(`http://[${host}]`).host : host.toLowerCase(),
      port: Number(port),
    };
    return this.#follow(new Pending("net.connect", parameters, (news) => this.#hear(news)));
  }

  static accepted(connection: number, allowHalfOpen: boolean): Socket {
    const socket = new Socket({ allowHalfOpen });
    return socket.#follow(new Pending("net.accept", { connection }, (news) => socket.#hear(news)));
  }

  #follow(link: Pending<"net.connect"> | Pending<"net.accept">): this {
    this.#link = link;
    link.result.catch((error) => this.destroy(socketError(error, this.connecting ? "connect" : "read")));
    return this;
  }

  #hear({ open, data, end }: SocketNews): void {
    this.#idle?.refresh();
    if (data) {
      if (!this.push(Buffer.from(Uint8Array.fromBase64(data).buffer))) this.#link?.pause();
    } else if (end) {
      this.push(null);
      this.read(0);
    } else this.#step.resolve();
    if (!open) return;
    const wasConnecting = this.connecting;
    Object.assign(this, open, { connecting: false });
    if (wasConnecting) for (const event of ["connect", "ready"]) this.emit(event);
  }

  /** Resolves once the host has carried it out. */
  order(order: Partial<SocketOrder>): Promise<unknown> {
    this.#turn = this.#turn.then(() => {
      this.#step = Promise.withResolvers();
      this.#link?.send(order as SocketOrder);
      return this.#step.promise;
    });
    return this.#turn;
  }

  override _read(): void {
    this.#link?.resume();
  }

  override _write(chunk: Uint8Array, _encoding: string, done: Done): void {
    for (let at = 0; at < chunk.length; at += LARGEST_WRITE) {
      void this.order({ write: chunk.subarray(at, at + LARGEST_WRITE).toBase64() });
    }
    this.#turn.then(() => done(), done);
  }

  override _writev(parts: { chunk: Uint8Array }[], done: Done): void {
    this._write(Buffer.concat(parts.map(({ chunk }) => chunk)), "buffer", done);
  }

  override _final(done: Done): void {
    this.order({ end: true }).then(() => done(), done);
  }

  override _destroy(error: Error | null, done: Done): void {
    clearTimeout(this.#idle);
    this.#link?.cancel();
    done(error);
  }

  setTimeout(delay: number, callback?: () => void): this {
    clearTimeout(this.#idle);
    this.#idle = delay ? setTimeout(() => this.emit("timeout"), delay) : undefined;
    return callback ? this.once("timeout", callback) : this;
  }

  address(): object {
    return { address: this.localAddress, family: "IPv4", port: this.localPort };
  }

  destroySoon(): void {
    this.end(() => this.destroy());
  }
}

export class Server extends EventEmitter {
  readonly connections = new Set<Socket>();
  #link: Pending<"net.listen"> | undefined;
  #port: number | undefined;
  readonly #allowHalfOpen: boolean;

  constructor(...args: unknown[]) {
    super();
    this.#allowHalfOpen = (args[0] as { allowHalfOpen?: boolean } | undefined)?.allowHalfOpen === true;
    for (const item of args) if (typeof item === "function") this.on("connection", item as () => void);
  }

  get listening(): boolean {
    return this.#port !== undefined;
  }

  /** Whatever host is named, only this machine can connect. */
  listen(...args: unknown[]): this {
    const [{ port = 0 }, callback] = placeOf(args);
    if (callback) this.once("listening", callback);
    this.#link = new Pending("net.listen", { port: Number(port) }, ({ port, connection }) => {
      if (connection !== undefined) return this.#accept(connection);
      this.#port = port;
      queueMicrotask(() => this.emit("listening"));
    });
    // The port is free only once the request has ended.
    this.#link.result.then(
      () => {
        this.#link = undefined;
        this.#closeIfDone();
      },
      (error) => {
        this.#link = undefined;
        this.emit("error", socketError(error, "listen"));
      },
    );
    this.#link.step(true);
    return this;
  }

  #accept(connection: number): void {
    const socket = Socket.accepted(connection, this.#allowHalfOpen);
    this.connections.add(socket);
    socket.once("close", () => {
      this.connections.delete(socket);
      this.#closeIfDone();
    });
    this.emit("connection", socket);
  }

  #closeIfDone(): void {
    if (!this.#link && this.connections.size === 0) setImmediate(() => this.emit("close"));
  }

  address(): object | null {
    return this.listening ? { address: "127.0.0.1", family: "IPv4", port: this.#port } : null;
  }

  close(callback?: () => void): this {
    if (callback) this.once("close", callback);
    if (this.listening) this.#link?.send(true);
    else this.#closeIfDone();
    this.#port = undefined;
    return this;
  }
}

// Nothing keeps a package alive but its session, and the host tunes the connections.
for (const { prototype } of [Socket, Server]) {
  for (const name of ["ref", "unref", "setNoDelay", "setKeepAlive"]) {
    Reflect.set(prototype, name, function (this: unknown): unknown {
      return this;
    });
  }
}

export const createServer = (...args: unknown[]): Server => new Server(...args);
export const connect = (...args: unknown[]): Socket => new Socket(placeOf(args)[0]).connect(...args);
export { connect as createConnection };

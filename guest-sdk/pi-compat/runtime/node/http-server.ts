// The server half of `http`. Each connection carries one request.

import { Writable } from "node:stream";
import { reportUncaught } from "../loop.js";
import { headOf, type IncomingMessage, readBody, readHead } from "./http-wire.js";
import { type Socket, Server as SocketServer } from "./net.js";

export const STATUS_CODES: Record<number, string> = {
  101: "Switching Protocols",
  200: "OK",
  201: "Created",
  202: "Accepted",
  204: "No Content",
  301: "Moved Permanently",
  302: "Found",
  303: "See Other",
  304: "Not Modified",
  307: "Temporary Redirect",
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  409: "Conflict",
  413: "Payload Too Large",
  426: "Upgrade Required",
  429: "Too Many Requests",
  500: "Internal Server Error",
  502: "Bad Gateway",
  503: "Service Unavailable",
};

export const METHODS = ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"];

export class ServerResponse extends Writable {
  statusCode = 200;
  statusMessage: string | undefined;
  headersSent = false;
  readonly socket: Socket;
  readonly #headers = new Map<string, unknown>();

  constructor(readonly req: IncomingMessage) {
    super();
    this.socket = req.socket;
    this.socket.once("close", () => this.destroy());
  }

  setHeader(name: string, value: unknown): this {
    this.#headers.set(name.toLowerCase(), value);
    return this;
  }

  getHeader(name: string): unknown {
    return this.#headers.get(name.toLowerCase());
  }

  getHeaders(): object {
    return Object.fromEntries(this.#headers);
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }

  removeHeader(name: string): void {
    this.#headers.delete(name.toLowerCase());
  }

  writeHead(status: number, ...rest: unknown[]): this {
    this.statusCode = status;
    if (typeof rest[0] === "string") this.statusMessage = rest.shift() as string;
    for (const [name, value] of Object.entries(rest[0] ?? {})) this.setHeader(name, value);
    return this.flushHeaders();
  }

  flushHeaders(): this {
    if (this.headersSent) return this;
    // The body ends with the connection.
    this.setHeader("connection", "close").removeHeader("transfer-encoding");
    const status = `HTTP/1.1 ${this.statusCode} ${this.statusMessage ?? STATUS_CODES[this.statusCode] ?? "unknown"}`;
    this.socket.write(headOf(status, this.#headers), "latin1");
    this.headersSent = true;
    return this;
  }

  override _write(chunk: Uint8Array, _encoding: string, done: () => void): void {
    this.flushHeaders();
    if (this.req.method === "HEAD") done();
    else this.socket.write(chunk, () => done());
  }

  override _final(done: () => void): void {
    this.flushHeaders().socket.end(() => done());
  }
}

export class Server extends SocketServer {
  readonly #idle = new Set<Socket>();

  constructor(...args: unknown[]) {
    super({ allowHalfOpen: false });
    for (const item of args) if (typeof item === "function") this.on("request", item as () => void);
    this.on("connection", (socket: Socket) => {
      socket.on("error", (error) => this.emit("clientError", error, socket));
      this.#serve(socket).catch(() => socket.destroy());
    });
  }

  async #serve(socket: Socket): Promise<void> {
    this.#idle.add(socket);
    const request = await readHead(socket).finally(() => this.#idle.delete(socket));
    const emit = (...args: [string, ...unknown[]]): unknown =>
      Promise.try(() => this.emit(...args)).catch(reportUncaught);
    if (request.headers.upgrade && this.listenerCount("upgrade") > 0) {
      // The listener takes the socket only once it has noticed that we have stopped reading.
      setImmediate(emit, "upgrade", request, socket, Buffer.alloc(0));
      return;
    }
    socket.once("close", () => request.destroy());
    emit("request", request, new ServerResponse(request));
    await readBody(request);
    socket.resume();
  }

  override close(callback?: () => void): this {
    this.closeIdleConnections();
    return super.close(callback);
  }

  closeIdleConnections(): void {
    for (const socket of this.#idle) socket.destroy();
  }

  closeAllConnections(): void {
    for (const socket of this.connections) socket.destroy();
  }
}

export const createServer = (...args: unknown[]): Server => new Server(...args);

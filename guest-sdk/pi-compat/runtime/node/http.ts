// The client half of `http`, on the same exchange as `fetch`.

import { Readable, Writable } from "node:stream";
import { exchange } from "../web/fetch.js";
import { concatenate } from "./bytes.js";
import { headOf, readHead } from "./http-wire.js";
import { connect } from "./net.js";
import { connect as connectSecurely } from "./tls.js";

export { createServer, METHODS, Server, ServerResponse, STATUS_CODES } from "./http-server.js";
export { IncomingMessage } from "./http-wire.js";

interface Options {
  protocol?: string;
  host?: string;
  hostname?: string;
  port?: string | number;
  path?: string;
  method?: string;
  auth?: string;
  headers?: Record<string, unknown>;
  signal?: AbortSignal;
  timeout?: number;
}

/** The host makes the connections, so an agent's settings have nothing to act on. */
export class Agent {
  destroy(): void {}
}

export const globalAgent = new Agent();

export class ClientRequest extends Writable {
  readonly #chunks: Uint8Array[] = [];
  readonly #headers = new Headers();
  readonly #stop = new AbortController();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly url: URL,
    readonly options: Options,
  ) {
    super({ autoDestroy: false, signal: options.signal });
    for (const [name, value] of Object.entries(options.headers ?? {})) this.setHeader(name, value);
    if (options.auth) this.setHeader("authorization", `Basic ${btoa(options.auth)}`);
    if (options.timeout) this.setTimeout(options.timeout);
  }

  setHeader(name: string, value: unknown): this {
    this.#headers.set(name, String(value));
    return this;
  }

  getHeader(name: string): string | undefined {
    return this.#headers.get(name) ?? undefined;
  }

  removeHeader(name: string): void {
    this.#headers.delete(name);
  }

  setTimeout(delay: number, callback?: () => void): this {
    if (callback) this.once("timeout", callback);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.emit("timeout"), delay);
    return this;
  }

  abort(): void {
    this.destroy();
  }

  override _write(chunk: Uint8Array, _encoding: string, done: () => void): void {
    this.#chunks.push(chunk);
    done();
  }

  /** WASI's HTTP cannot hand over its connection, so an upgrade has a socket of its own. */
  async #upgrade(): Promise<void> {
    const { protocol, hostname, host, port, pathname, search } = this.url;
    const isSecure = protocol === "https:";
    const socket = (isSecure ? connectSecurely : connect)({
      host: hostname.replace(/^\[|\]$/g, ""),
      port: port || (isSecure ? 443 : 80),
    });
    const abort = (): void => void socket.destroy();
    const fail = (error: Error): void => void this.destroy(error);
    this.#stop.signal.addEventListener("abort", abort);
    this.#headers.set("host", host);
    // Our `zlib` works on whole messages, which WebSocket's compression does not.
    this.#headers.delete("sec-websocket-extensions");
    socket
      .on("error", fail)
      .write(headOf(`${this.options.method ?? "GET"} ${pathname}${search} HTTP/1.1`, this.#headers));
    const response = await readHead(socket);
    clearTimeout(this.#timer);
    await new Promise((resolve) => setImmediate(resolve));
    if (response.statusCode !== 101) {
      response.push(null);
      this.emit("response", response);
      return abort();
    }
    this.#stop.signal.removeEventListener("abort", abort);
    this.emit("upgrade", response, socket.off("error", fail), Buffer.alloc(0));
  }

  override _final(done: () => void): void {
    done();
    if (this.#headers.has("upgrade")) {
      this.#upgrade().catch((error) => this.destroy(error));
      return;
    }
    exchange(this.options.method ?? "GET", this.url, this.#headers, concatenate(this.#chunks), this.#stop.signal).then(
      ({ status, headers, body }) => {
        clearTimeout(this.#timer);
        const fields = {
          statusCode: status,
          statusMessage: "",
          headers: Object.fromEntries(headers),
          httpVersion: "1.1",
        };
        const response = Object.assign(Readable.from(body, { objectMode: false }), fields);
        response.once("close", () => this.destroy());
        if (!this.emit("response", response)) response.resume();
      },
      (error) => this.destroy(error),
    );
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.#timer);
    this.#stop.abort();
    done(error);
  }
}

/** `request`, for a module whose scheme is `protocol`. */
export function requestOver(protocol: string, args: unknown[]): ClientRequest {
  const location = typeof args[0] === "string" || args[0] instanceof URL ? args.shift() : `${protocol}//localhost`;
  const options: Options = args.find((item) => item && typeof item === "object") ?? {};
  const url = new URL(location as string | URL);
  if (options.protocol) url.protocol = options.protocol;
  if (options.hostname ?? options.host) url.host = String(options.hostname ?? options.host);
  if (options.port) url.port = String(options.port);
  const client = new ClientRequest(options.path ? new URL(url.origin + options.path) : url, options);
  const callback = args.find((item) => typeof item === "function");
  return callback ? client.once("response", callback as () => void) : client;
}

export const request = (...args: unknown[]): ClientRequest => requestOver("http:", args);
export const get = (...args: unknown[]): ClientRequest => request(...args).end();

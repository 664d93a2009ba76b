// `Request` and `Response`.

import { concatenate, type Data, toBytes } from "../node/bytes.js";
import { Blob, encodeForm, FormData } from "./blob.js";
import { Headers } from "./headers.js";

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export interface RequestOptions {
  method?: string;
  headers?: object;
  body?: unknown;
  signal?: AbortSignal | null;
  redirect?: string;
}

/** A body as chunks, with the media type that its kind implies. */
function extract(source: unknown): [Chunks, string] {
  if (typeof source === "string") return [[toBytes(source)], "text/plain;charset=UTF-8"];
  if (ArrayBuffer.isView(source) || source instanceof ArrayBuffer) return [[toBytes(source as Data).slice()], ""];
  if (Symbol.asyncIterator in Object(source)) return [source as Chunks, ""];
  if (source instanceof FormData) return extract(encodeForm(source));
  if (source instanceof Blob) return [[source.content], source.type];
  if (source instanceof URLSearchParams)
    return [[toBytes(String(source))], "application/x-www-form-urlencoded;charset=UTF-8"];
  return extract(String(source));
}

class Message {
  readonly headers: Headers;
  bodyUsed = false;
  // It becomes a `ReadableStream` only on request, which spares most packages loading that.
  #chunks: Chunks | null = null;

  constructor(source: unknown, headers: object | undefined) {
    this.headers = new Headers(headers);
    if (source == null) return;
    const [chunks, type] = extract(source);
    this.#chunks = chunks;
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  get body(): ReadableStream<Uint8Array> | null {
    if (this.#chunks && !(this.#chunks instanceof ReadableStream)) this.#chunks = ReadableStream.from(this.#chunks);
    return this.#chunks as ReadableStream<Uint8Array> | null;
  }

  /** A second stream of the same body. */
  protected tee(): ReadableStream<Uint8Array> | null {
    const [kept, given] = this.body?.tee() ?? [null, null];
    this.#chunks = kept;
    return given;
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    if (this.bodyUsed) throw new TypeError("The body has already been read");
    this.bodyUsed = this.#chunks !== null;
    return concatenate((await Array.fromAsync(this.#chunks ?? [])).map((chunk) => toBytes(chunk)));
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type") ?? "" });
  }
}

export class Request extends Message {
  readonly url: string;
  readonly method: string;
  readonly redirect: string;
  readonly signal: AbortSignal;

  constructor(input: unknown, options: RequestOptions = {}) {
    const base = input instanceof Request ? input : undefined;
    super(options.body ?? base?.body, options.headers ?? base?.headers);
    this.url = base?.url ?? new URL(String(input)).href;
    this.method = (options.method ?? base?.method ?? "GET").toUpperCase();
    this.redirect = options.redirect ?? base?.redirect ?? "follow";
    this.signal = options.signal ?? base?.signal ?? new AbortController().signal;
  }

  clone(): Request {
    return new Request(this, { body: this.tee() });
  }
}

export class Response extends Message {
  readonly status: number;
  readonly statusText: string;
  readonly type = "default";
  url = "";
  redirected = false;

  constructor(body?: unknown, options: { status?: number; statusText?: string; headers?: object } = {}) {
    super(body, options.headers);
    this.status = options.status ?? 200;
    this.statusText = options.statusText ?? "";
  }

  static json(value: unknown, options?: object): Response {
    return new Response(new Blob([JSON.stringify(value)], { type: "application/json" }), options);
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    return Object.assign(new Response(this.tee(), this), { url: this.url, redirected: this.redirected });
  }
}

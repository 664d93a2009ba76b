// `URL` on Rust's `url` crate.

import { native } from "#boot";
import { toText } from "../host.js";
import { Pairs } from "./pairs.js";

/** In the order that `src/native/data.rs` gives them. */
const PARTS = [
  "href",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
  "origin",
];

function encode(text: string): string {
  const escapeMark = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(toText(text))
    .replace(/[!'()~]/g, escapeMark)
    .replaceAll("%20", "+");
}

function decode(text: string): string {
  return text
    .replaceAll("+", " ")
    .replace(/(%[\da-f]{2})+/gi, (run) => native.decode(Uint8Array.fromHex(run.replaceAll("%", ""))));
}

function parseQuery(query: string): [string, string][] {
  const fields = query.replace(/^\?/, "").split("&").filter(Boolean);
  return fields.map((field) => field.split("=")).map(([name, ...value]) => [decode(name), decode(value.join("="))]);
}

export class URLSearchParams extends Pairs<string> {
  readonly #url: URL | undefined;

  /** With `url`, it is a live view of that URL's query. */
  constructor(source: string | object | null = "", url?: URL) {
    super();
    if (source && typeof source === "object") this.fill(source);
    else this.list = parseQuery(String(source ?? ""));
    this.#url = url;
  }

  protected override get list(): [string, string][] {
    return this.#url ? parseQuery(this.#url.search) : super.list;
  }

  protected override set list(list: [string, string][]) {
    super.list = list;
    if (this.#url) this.#url.search = new URLSearchParams(list).toString();
  }

  get size(): number {
    return this.list.length;
  }

  sort(): void {
    this.list = this.list.toSorted(([left], [right]) => Number(left > right) - Number(left < right));
  }

  override toString(): string {
    return this.list.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
  }
}

export class URL {
  declare href: string;
  declare protocol: string;
  declare pathname: string;
  declare search: string;
  #parts: string[];
  #query: URLSearchParams | undefined;

  constructor(text: unknown, base?: unknown) {
    const parts = base === undefined ? native.parseUrl(toText(text)) : native.parseUrl(toText(text), toText(base));
    if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: text });
    this.#parts = parts;
  }

  static {
    for (const [index, part] of PARTS.entries()) {
      Object.defineProperty(URL.prototype, part, {
        enumerable: true,
        get(this: URL): string {
          return this.#parts[index];
        },
        set(this: URL, value: unknown): void {
          if (part !== "origin") this.#parts = native.changeUrl(this.href, part, toText(value)) ?? this.#parts;
        },
      });
    }
  }

  static parse(text: unknown, base?: unknown): URL | null {
    try {
      return new URL(text, base);
    } catch {
      return null;
    }
  }

  static canParse(text: unknown, base?: unknown): boolean {
    return URL.parse(text, base) !== null;
  }

  get searchParams(): URLSearchParams {
    this.#query ??= new URLSearchParams("", this);
    return this.#query;
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }
}

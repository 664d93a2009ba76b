import { native } from "#boot";
import { concatenate, type Data, toBytes } from "../node/bytes.js";
import { Pairs } from "./pairs.js";

export class Blob {
  readonly type: string;
  /** Not part of the standard: bodies read it without waiting. */
  readonly content: Uint8Array<ArrayBuffer>;

  constructor(parts: Iterable<Data | Blob> = [], options?: { type?: string }) {
    this.content = concatenate([...parts].map((part) => (part instanceof Blob ? part.content : toBytes(part))));
    this.type = options?.type?.toLowerCase() ?? "";
  }

  get size(): number {
    return this.content.length;
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([this.content.subarray(start, end)], { type });
  }

  async bytes(): Promise<Uint8Array> {
    return this.content.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.content.slice().buffer;
  }

  async text(): Promise<string> {
    return native.decode(this.content);
  }

  stream(): ReadableStream {
    return ReadableStream.from([this.content.slice()]);
  }
}

export class File extends Blob {
  readonly lastModified = Date.now();

  constructor(
    parts: Iterable<Data | Blob>,
    readonly name: string,
    options?: { type?: string },
  ) {
    super(parts, options);
  }
}

export class FormData extends Pairs<string | File> {
  protected override toValue(value: unknown, name?: string): string | File {
    if (!(value instanceof Blob)) return String(value);
    return new File([value], name ?? (value instanceof File ? value.name : "blob"), value);
  }
}

/** A form as `multipart/form-data`. */
export function encodeForm(form: FormData): Blob {
  const boundary = `----${native.random(16).toHex()}`;
  const quote = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const file =
      typeof value === "string"
        ? ""
        : `; filename=${quote(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}`;
    return [`--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}${file}\r\n\r\n`, value, "\r\n"];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

import { native } from "#boot";
import { isUtf8 } from "../node/buffer.js";
import { concatenate, type Data, fromBytes, toBytes } from "../node/bytes.js";

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return toBytes(String(text));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = toBytes(text).subarray(0, target.length);
    const whole = bytes.subarray(0, wholeLength(bytes));
    target.set(whole);
    return { read: native.decode(whole).length, written: whole.length };
  }
}

/** The length of `bytes` without a UTF-8 character that is cut off at its end. */
function wholeLength(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back];
    if (byte < 0x80) break;
    if (byte >= 0xc0) return Math.clz32(~byte << 24) > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

const ENCODINGS: [RegExp, string][] = [
  [/^utf-?8$/i, "utf-8"],
  [/^utf-16(le)?$/i, "utf-16le"],
  [/^(latin1|iso-8859-1|(us-)?ascii)$/i, "latin1"],
];

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #held: Uint8Array = new Uint8Array();
  #started = false;

  constructor(label = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    const encoding = ENCODINGS.find(([pattern]) => pattern.test(label))?.[1];
    if (!encoding) throw new RangeError(`The encoding ${label} is not available in Pinfold`);
    this.encoding = encoding;
    this.fatal = options?.fatal ?? false;
    this.ignoreBOM = options?.ignoreBOM ?? false;
  }

  decode(data: Data = "", options?: { stream?: boolean }): string {
    const bytes = concatenate([this.#held, toBytes(data)]);
    const lengths: Record<string, number> = { "utf-8": wholeLength(bytes), "utf-16le": bytes.length & ~1 };
    const whole = bytes.subarray(0, options?.stream ? lengths[this.encoding] : undefined);
    this.#held = bytes.subarray(whole.length);
    const text = String(fromBytes(whole, this.encoding));
    if (this.fatal && this.encoding === "utf-8" && text.includes("\ufffd") && !isUtf8(whole)) {
      throw new TypeError("The data is not valid UTF-8");
    }
    const dropsMark = !this.#started && !this.ignoreBOM && text[0] === "\ufeff";
    this.#started = Boolean(options?.stream) && (this.#started || text !== "");
    return dropsMark ? text.slice(1) : text;
  }
}

// The globals of Node and the web. Each is loaded when it is first used.

import { type Exports, native, requireFrom } from "#boot";
import { theme } from "./pi/screen.js";
import { defineLazily, nodeModule } from "./specifiers.js";
import { formatDate } from "./web/dates.js";

const require = requireFrom(`${native.arguments[0]}/globals.ts`);

const PROVIDED: Record<string, string[]> = {
  "./node/buffer.ts": ["Buffer"],
  "./node/timers.ts": ["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate"],
  "./node/worker-threads.ts": ["MessageChannel", "MessagePort"],
  "./web/abort.ts": ["AbortController", "AbortSignal"],
  "./web/atomics.ts": ["Atomics"],
  "./web/blob.ts": ["Blob", "File", "FormData"],
  "./web/clone.ts": ["structuredClone"],
  "./web/crypto.ts": ["crypto"],
  "./web/encoding.ts": ["TextEncoder", "TextDecoder"],
  "./web/events.ts": ["Event", "CustomEvent", "MessageEvent", "EventTarget"],
  "./web/fetch.ts": ["fetch"],
  "./web/headers.ts": ["Headers"],
  "./web/intl.ts": ["Intl"],
  "./web/messages.ts": ["Request", "Response"],
  "./web/streams.ts": ["ReadableStream", "WritableStream", "TransformStream", "TextDecoderStream", "TextEncoderStream"],
  "./web/subtle.ts": ["CryptoKey"],
  "./web/url.ts": ["URL", "URLSearchParams"],
  "./web/wasm.ts": ["WebAssembly"],
  "./web/websocket.ts": ["WebSocket"],
};

for (const [file, names] of Object.entries(PROVIDED)) {
  for (const name of names) defineLazily(globalThis, name, () => (require(file) as Exports)[name], false);
}
for (const name of ["console", "process"]) defineLazily(globalThis, name, () => nodeModule(name), false);
Object.assign(globalThis, { global: globalThis });

// QuickJS would leave out the separators that packages rely on for token counts.
Number.prototype.toLocaleString = function (this: number, locale?: string, options?: Intl.NumberFormatOptions): string {
  return new Intl.NumberFormat(locale, options).format(this);
};

// QuickJS would ignore the locale and the options.
const DATE_METHODS = { toLocaleString: "both", toLocaleDateString: "date", toLocaleTimeString: "time" } as const;
for (const [name, fields] of Object.entries(DATE_METHODS)) {
  Reflect.set(Date.prototype, name, function (this: Date, locales?: unknown, options?: object): string {
    return formatDate(this, fields, locales, options);
  });
}

// Where Pi's components look for the theme.
Object.defineProperty(globalThis, Symbol.for("@earendil-works/pi-coding-agent:theme"), {
  get: () => theme(),
  set(): void {},
});

// QuickJS would sort capitals before every small letter.
String.prototype.localeCompare = function (
  this: string,
  other: string,
  locale?: string,
  options?: Intl.CollatorOptions,
): number {
  return new Intl.Collator(locale, options).compare(String(this), String(other));
};

import { dequal } from "dequal";
import { inspect } from "node-inspect-extracted";

export { format, formatWithOptions, inspect, stripVTControlCharacters } from "node-inspect-extracted";
export { TextDecoder, TextEncoder } from "../web/encoding.js";
export { parseArgs, parseEnv } from "./arguments.js";
export * as types from "./util-types.js";

type Callable = (this: unknown, ...args: unknown[]) => unknown;

export function promisify(original: Callable): Callable {
  return (
    Reflect.get(original, promisify.custom) ??
    function (this: unknown, ...args: unknown[]): Promise<unknown> {
      return new Promise((resolve, reject) => {
        original.call(this, ...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value)));
      });
    }
  );
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

/** Takes a callback in place of giving a result or a promise. */
export function callbackify(original: Callable): Callable {
  return function (this: unknown, ...args: unknown[]): void {
    const callback = args.pop() as Callable;
    Promise.try(() => original.apply(this, args)).then(
      (value) => setImmediate(callback, null, value),
      (error) => setImmediate(callback, error),
    );
  };
}

export function inherits(child: Callable, parent: Callable): void {
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

export const isDeepStrictEqual = (left: unknown, right: unknown): boolean => dequal(left, right);
export const deprecate = (original: Callable): Callable => original;
export const isArray = Array.isArray;

/** `NODE_DEBUG` is never passed on, so every section is off. */
export function debuglog(): () => void {
  return Object.assign((): void => {}, { enabled: false });
}

export function styleText(styles: string | string[], text: string): string {
  const colors = inspect.colors as unknown as Record<string, [number, number]>;
  return [styles].flat().reduce((inner, style) => `\x1b[${colors[style][0]}m${inner}\x1b[${colors[style][1]}m`, text);
}

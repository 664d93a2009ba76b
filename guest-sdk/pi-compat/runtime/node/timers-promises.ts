import { abortError } from "../web/abort.js";
import * as timers from "./timers.js";

type Options = { signal?: AbortSignal };

export function setTimeout<Value>(delay?: number, value?: Value, { signal }: Options = {}): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw abortError(signal);
    const abort = (): void => {
      timer.close();
      reject(abortError(signal));
    };
    const timer = timers.setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    }, delay);
    signal?.addEventListener("abort", abort);
  });
}

export function setImmediate(value?: unknown): Promise<unknown> {
  return new Promise((resolve) => timers.setImmediate(resolve, value));
}

export async function* setInterval(delay?: number, value?: unknown, options?: Options): AsyncGenerator<unknown> {
  for (;;) yield setTimeout(delay, value, options);
}

export const scheduler = {
  wait: (delay: number, options?: Options): Promise<unknown> => setTimeout(delay, undefined, options),
  yield: (): Promise<unknown> => setImmediate(),
};

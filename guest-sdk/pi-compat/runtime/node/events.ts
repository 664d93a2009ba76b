import library from "#library/events/events.js";
import { abortError } from "../web/abort.js";

type Emitter = import("node:events").EventEmitter;
type Options = { signal?: AbortSignal; close?: string[] };

// npm's `events` is a plain function, which older code calls on objects of its own.
export default library as typeof import("node:events");
export const errorMonitor = Symbol("events.errorMonitor");

/** Listener limits only decide when to warn, and `EventTarget` here never does. */
export function setMaxListeners(limit: number, ...targets: Partial<Emitter>[]): void {
  for (const target of targets) target.setMaxListeners?.(limit);
}

export function getEventListeners(emitter: Emitter, name: string): unknown[] {
  return emitter.listeners(name);
}

export function on(emitter: Emitter, name: string, { signal, close = [] }: Options = {}): AsyncGenerator<unknown[]> {
  const queue: unknown[][] = [];
  let ending: { error?: unknown } | undefined;
  let wake = (): void => {};
  const end = (error?: unknown): void => {
    ending ??= { error };
    wake();
  };
  const push = (...args: unknown[]): void => {
    queue.push(args);
    wake();
  };
  const finish = (): void => end();
  emitter.on(name, push).on("error", end);
  for (const event of close) emitter.on(event, finish);
  signal?.addEventListener("abort", () => end(abortError(signal)));

  return (async function* (): AsyncGenerator<unknown[]> {
    try {
      while (queue.length > 0 || !ending) {
        if (queue.length > 0) yield* queue.splice(0);
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      if (ending.error) throw ending.error;
    } finally {
      emitter.off(name, push).off("error", end);
      for (const event of close) emitter.off(event, finish);
    }
  })();
}

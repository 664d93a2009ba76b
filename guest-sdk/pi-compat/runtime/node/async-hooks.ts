/**
 * QuickJS does not say when an `await` resumes, so a store lasts from `run` until its promise
 * settles. Where runs overlap, all see the newest store.
 */
export class AsyncLocalStorage<Store> {
  readonly #frames: { store: Store | undefined }[] = [];

  getStore(): Store | undefined {
    return this.#frames.at(-1)?.store;
  }

  enterWith(store: Store): void {
    this.#frames.push({ store });
  }

  disable(): void {
    this.#frames.length = 0;
  }

  exit(callback: (...args: unknown[]) => unknown, ...args: unknown[]): unknown {
    return this.run(undefined, callback, ...args);
  }

  run(store: Store | undefined, callback: (...args: unknown[]) => unknown, ...args: unknown[]): unknown {
    const frame = { store };
    const leave = (): void => {
      if (this.#frames.includes(frame)) this.#frames.splice(this.#frames.indexOf(frame), 1);
    };
    this.#frames.push(frame);
    let result: unknown;
    try {
      result = callback(...args);
      return result instanceof Promise ? result.finally(leave) : result;
    } finally {
      if (!(result instanceof Promise)) leave();
    }
  }
}

export { AsyncResource } from "#library/unenv/dist/runtime/node/internal/async_hooks/async-resource.mjs";

import { reportUncaught } from "../loop.js";

type Listener = ((event: Event) => void) | { handleEvent(event: Event): void };
type Options = boolean | { once?: boolean; signal?: EventTarget & { aborted: boolean } };

/** There is no tree for an event to travel through, so none bubbles. */
export class Event {
  target: EventTarget | null = null;
  currentTarget: EventTarget | null = null;
  defaultPrevented = false;
  stopped = false;
  readonly cancelable: boolean;
  readonly timeStamp = performance.now();

  constructor(
    readonly type: string,
    options?: { cancelable?: boolean },
  ) {
    this.cancelable = options?.cancelable ?? false;
  }

  preventDefault(): void {
    this.defaultPrevented = this.cancelable;
  }

  stopPropagation(): void {}

  stopImmediatePropagation(): void {
    this.stopped = true;
  }
}

export class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, options?: { cancelable?: boolean; detail?: unknown }) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

export class MessageEvent extends Event {
  constructor(type: string, options?: { cancelable?: boolean }) {
    super(type, options);
    Object.assign(this, { data: null, origin: "", lastEventId: "" }, options);
  }
}

export class EventTarget {
  /** For each type, its listeners and whether each is for one event only. */
  #listeners: Map<string, Map<Listener, boolean>> | undefined;

  addEventListener(type: string, listener: Listener | null, options?: Options): void {
    const { once = false, signal } = typeof options === "object" ? options : {};
    if (!listener || signal?.aborted) return;
    this.#listeners ??= new Map();
    this.#listeners.set(type, (this.#listeners.get(type) ?? new Map()).set(listener, once));
    signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    this.#listeners?.get(type)?.delete(listener);
  }

  dispatchEvent(event: Event): boolean {
    Reflect.set(event, "target", this);
    Reflect.set(event, "currentTarget", this);
    const listeners = this.#listeners?.get(event.type);
    for (const [listener, once] of [...(listeners ?? [])]) {
      if (event.stopped || !listeners?.has(listener)) continue;
      if (once) listeners.delete(listener);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        reportUncaught(error);
      }
    }
    return !event.defaultPrevented;
  }
}

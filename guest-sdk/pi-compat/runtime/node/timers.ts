import { type Alarm, schedule, unschedule } from "../loop.js";

type Callback = (...args: unknown[]) => void;

/** Timers that a package has turned into numbers. */
const numbered = new Map<number, Timeout>();
let lastNumber = 0;

/** A resident lives as long as its session, so `ref` and `unref` change only what `hasRef` says. */
class Timeout implements Alarm {
  due = 0;
  #number = 0;
  #referenced = true;

  constructor(
    readonly task: () => void,
    readonly delay: number,
    readonly repeats: boolean,
  ) {
    schedule(this, delay);
  }

  ring(): void {
    if (this.repeats) schedule(this, this.delay);
    else numbered.delete(this.#number);
    this.task();
  }

  ref(): this {
    this.#referenced = true;
    return this;
  }

  unref(): this {
    this.#referenced = false;
    return this;
  }

  hasRef(): boolean {
    return this.#referenced;
  }

  refresh(): this {
    unschedule(this);
    schedule(this, this.delay);
    return this;
  }

  close(): this {
    unschedule(this);
    numbered.delete(this.#number);
    return this;
  }

  [Symbol.toPrimitive](): number {
    this.#number ||= ++lastNumber;
    numbered.set(this.#number, this);
    return this.#number;
  }
}

const clamp = (delay: unknown): number => (Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Number(delay) : 1);

export function setTimeout(callback: Callback, delay?: number, ...args: unknown[]): Timeout {
  return new Timeout(() => callback(...args), clamp(delay), false);
}

export function setInterval(callback: Callback, delay?: number, ...args: unknown[]): Timeout {
  return new Timeout(() => callback(...args), clamp(delay), true);
}

export function setImmediate(callback: Callback, ...args: unknown[]): Timeout {
  return new Timeout(() => callback(...args), 0, false);
}

export function clearTimeout(timer: unknown): void {
  (timer instanceof Timeout ? timer : numbered.get(Number(timer)))?.close();
}

export * as promises from "./timers-promises.js";
export { clearTimeout as clearInterval, clearTimeout as clearImmediate };

Object.assign(setTimeout, {
  [Symbol.for("nodejs.util.promisify.custom")]: (delay: number, value: unknown) =>
    new Promise((resolve) => setTimeout(resolve, delay, value)),
});

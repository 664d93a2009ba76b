// Requests to the host, as `docs/extension-requests.md` lists them. The host decides each one.

import { native } from "#boot";
import type { Level, Requests } from "./interface.js";
import { release, unwatch, watch } from "./loop.js";

export type Method = keyof Requests;
export type ParametersOf<M extends Method> = Requests[M]["parameters"];
export type ResultOf<M extends Method> = Requests[M]["result"];

/** JSON that the host can read: a lone surrogate, as left by cutting a string, is replaced. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value) ?? "null";
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
}

/** Any value as text that the host can take. */
export function toText(value: unknown): string {
  return String(value ?? "").toWellFormed();
}

/** Text without its colours, for where the host draws none and would spell their codes out. */
export function toPlain(text: unknown): string | undefined {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it is the escape character that is looked for
  return text == null ? undefined : toText(text).replace(/\x1b\[[\d;:]*m/g, "");
}

/** Makes a request and blocks until it is answered. */
export function request<M extends Method>(method: M, parameters?: ParametersOf<M>): ResultOf<M> {
  return JSON.parse(native.request(method, toJson(parameters)));
}

/** A request under way, beside the event loop. */
export class Pending<M extends Method> {
  /** Resolves to `undefined` if `cancel` comes first. */
  readonly result: Promise<ResultOf<M> | undefined>;
  readonly #id: number;
  #isOver = false;
  readonly #outcome = Promise.withResolvers<ResultOf<M> | undefined>();

  constructor(
    method: M,
    parameters: ParametersOf<M> | undefined,
    readonly onUpdate?: (update: Requests[M]["update"]) => void,
  ) {
    this.result = this.#outcome.promise;
    this.#id = native.start(method, toJson(parameters));
    this.resume();
  }

  /** Takes no more steps until `resume`, so that the host waits. */
  pause(): void {
    unwatch(this.#id);
  }

  resume(): void {
    if (!this.#isOver) watch(this.#id, () => this.step(false));
  }

  #end(): void {
    this.#isOver = true;
    release(this.#id);
  }

  /** Takes one step, if there is one or `block` is set. */
  step(block: boolean): void {
    let step: [boolean, string] | undefined;
    try {
      step = native.step(this.#id, block);
    } catch (error) {
      this.#end();
      this.#outcome.reject(error);
    }
    if (step?.[0]) {
      this.#end();
      this.#outcome.resolve(JSON.parse(step[1]));
    } else if (step) this.onUpdate?.(JSON.parse(step[1]));
  }

  send(value: Requests[M]["input"]): void {
    native.send(this.#id, toJson(value));
  }

  cancel(): void {
    this.#end();
    this.#outcome.resolve(undefined);
  }
}

/** Makes a request without blocking; `undefined` if `signal` aborts it. */
export async function ask<M extends Method>(
  method: M,
  parameters?: ParametersOf<M>,
  signal?: AbortSignal,
): Promise<ResultOf<M> | undefined> {
  if (signal?.aborted) return undefined;
  const pending = new Pending(method, parameters);
  const cancel = (): void => pending.cancel();
  signal?.addEventListener("abort", cancel);
  try {
    return await pending.result;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

/** Whether the package has this grant. It is not asked for. */
export function holds(capability: string): boolean {
  return request("grants.has", { capability });
}

/** Shows the user a notice. */
export function notify(message: unknown, level: Level): void {
  request("ui.notify", { message: toPlain(message) ?? "", level });
}

/** An error's message. */
export function messageOf(error: unknown): string {
  return toText((error as Error | undefined)?.message ?? error);
}

/** An error's message, and where in the package it was thrown. */
export function describeError(error: unknown): string {
  if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOSYS") return messageOf(error);
  const frames = String((error as Error | undefined)?.stack ?? "")
    .split("\n")
    .filter((line) => line.startsWith("    at "));
  const frame = frames.find((line) => line.includes(native.packageFolder)) ?? frames[0];
  return `${messageOf(error)}${frame ? ` (${frame.trim()})` : ""}`;
}

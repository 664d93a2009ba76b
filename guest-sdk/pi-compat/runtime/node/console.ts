import { native } from "#boot";
import { toBytes } from "./bytes.js";
import { format } from "./util.js";

/** All levels go to the guest's own output, which the host keeps and never passes to the terminal. */
export function log(...args: unknown[]): void {
  const line = args.length === 1 && typeof args[0] === "string" ? args[0] : format(...args);
  native.print(toBytes(`${line}\n`));
}

export { log as debug, log as dir, log as error, log as group, log as info, log as table, log as trace, log as warn };

const started = new Map<string, number>();

export function time(label = "default"): void {
  started.set(label, performance.now());
}

export function timeEnd(label = "default"): void {
  log(`${label}: ${performance.now() - (started.get(label) ?? 0)}ms`);
  started.delete(label);
}

export function assert(condition: unknown, ...args: unknown[]): void {
  if (!condition) log("Assertion failed", ...args);
}

/** Groups are not indented, so there is nothing to end. */
export function groupEnd(): void {}

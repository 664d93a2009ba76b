// The event loop: promise jobs, timers, and whatever the host can make ready.

import { hooks, native } from "#boot";
import { describeError, messageOf, notify } from "./host.js";

/** Something to do at a time on the clock of `performance.now`. */
export interface Alarm {
  due: number;
  ring(): void;
}

const now = performance.now.bind(performance);
/** Soonest first; equal times keep their order. */
const alarms: Alarm[] = [];
const watchers = new Map<number, () => void>();
const rejections = new Map<unknown, unknown>();
/** A failing interval must not bury the screen. */
const MOST_REPORTS = 20;
let reports = 0;

/** Rings `alarm` once, after `delay` milliseconds. */
export function schedule(alarm: Alarm, delay: number): void {
  alarm.due = now() + delay;
  alarms.splice(alarms.findLastIndex((other) => other.due <= alarm.due) + 1, 0, alarm);
}

/** Undoes `schedule`. */
export function unschedule(alarm: Alarm): void {
  const index = alarms.indexOf(alarm);
  if (index >= 0) alarms.splice(index, 1);
}

/** Calls `ready` whenever the source `id` has something, until `unwatch` or `release`. */
export function watch(id: number, ready: () => void): void {
  watchers.set(id, ready);
}

/** Stops watching a source, but keeps it. */
export function unwatch(id: number): void {
  watchers.delete(id);
}

/** Ends a source, cancelling what is under way. */
export function release(id: number): void {
  watchers.delete(id);
  native.release(id);
}

/** Tells the user of an error that nothing caught. Where Node would exit, the package goes on. */
export function reportUncaught(error: unknown, kind = "Uncaught exception"): void {
  // The host has told of a refusal already.
  if (messageOf(error).startsWith("denied: ")) return;
  if (++reports <= MOST_REPORTS) notify(`${kind}: ${describeError(error)}`, "error");
}

/** QuickJS calls this when a promise is rejected with no handler, and again if it gets one. */
export function trackRejection(promise: unknown, reason: unknown, handled: boolean): void {
  if (handled) rejections.delete(promise);
  else rejections.set(promise, reason);
}

function runTask(task: () => void): void {
  try {
    task();
  } catch (error) {
    reportUncaught(error);
  }
  for (;;) {
    try {
      native.runJobs();
      return;
    } catch (error) {
      reportUncaught(error);
    }
  }
}

function turn(): void {
  for (const reason of rejections.values()) reportUncaught(reason, "Unhandled rejection");
  rejections.clear();

  const delay = alarms.length > 0 ? Math.max(0, alarms[0].due - now()) : undefined;
  if (delay === undefined && watchers.size === 0) throw new Error("it awaits something that can never happen");
  for (const id of native.wait([...watchers.keys()], delay)) runTask(() => watchers.get(id)?.());

  const time = now();
  while (alarms.length > 0 && alarms[0].due < time) runTask(() => alarms.shift()?.ring());
}

/** Runs the loop until `work` is through, and throws if it failed. */
export function settle<Value>(work: Promise<Value>): Value {
  let outcome: { error: unknown } | { value: Value } | undefined;
  runTask(() =>
    work.then(
      (value) => (outcome = { value }),
      (error) => (outcome = { error }),
    ),
  );
  while (outcome === undefined) turn();
  if ("error" in outcome) throw outcome.error;
  return outcome.value;
}

hooks.settle = settle;

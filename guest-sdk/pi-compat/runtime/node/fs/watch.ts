// WASI has no change notices, so watching is polling.

import EventEmitter from "node:events";
import { basename } from "node:path";
import { locate, type Path, Stats } from "./common.js";
import { lstatSync, readdirSync, statSync } from "./tree.js";

const POLL_INTERVAL = 250;
const OPTIONAL = { throwIfNoEntry: false };
type Options = { recursive?: boolean; signal?: AbortSignal; interval?: number };

const version = (stats: Stats | undefined): string => `${stats?.mtimeMs} ${stats?.size}`;

/** The version of a file, or of each entry of a folder, by name. */
function snapshot(path: string, { recursive }: Options): Map<string, string> {
  const stats = statSync(path, OPTIONAL);
  if (!stats?.isDirectory()) return new Map(stats && [[basename(path), version(stats)]]);
  return new Map(
    readdirSync(path, { recursive }).map((name) => [String(name), version(lstatSync(`${path}/${name}`, OPTIONAL))]),
  );
}

export function watch(target: Path, ...rest: unknown[]): EventEmitter {
  const options: Options = rest.find((item) => item && typeof item === "object") ?? {};
  const listener = rest.find((item) => typeof item === "function");
  const path = locate(target);
  statSync(path);
  let before = snapshot(path, options);
  const timer = setInterval(() => {
    const [old, now] = [before, snapshot(path, options)];
    before = now;
    for (const name of new Set([...old.keys(), ...now.keys()])) {
      if (old.get(name) !== now.get(name))
        watcher.emit("change", old.has(name) && now.has(name) ? "change" : "rename", name);
    }
  }, POLL_INTERVAL);
  const close = (): void => clearInterval(timer);
  const watcher: EventEmitter = Object.assign(new EventEmitter(), { close, ref: () => watcher, unref: () => watcher });
  options.signal?.addEventListener("abort", close);
  return listener ? watcher.on("change", listener as () => void) : watcher;
}

const polled = new Set<{ path: string; listener: unknown; timer: NodeJS.Timeout }>();

export function watchFile(target: Path, ...rest: unknown[]): NodeJS.Timeout {
  const listener = rest.pop() as (now: Stats, before: Stats) => void;
  const path = locate(target);
  const look = (): Stats => statSync(path, OPTIONAL) ?? new Stats([0, 0, 0, 0, 0]);
  let before = look();
  const timer = setInterval(
    () => {
      const old = before;
      before = look();
      if (version(old) !== version(before)) listener(before, old);
    },
    (rest[0] as Options | undefined)?.interval ?? 5000,
  );
  polled.add({ path, listener, timer });
  return timer;
}

export function unwatchFile(target: Path, listener?: unknown): void {
  for (const poll of polled) {
    if (poll.path !== locate(target) || (listener && listener !== poll.listener)) continue;
    clearInterval(poll.timer);
    polled.delete(poll);
  }
}

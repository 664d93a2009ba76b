// `pi.events`. Inside the package anything passes; to and from packages joined by `events:`, only JSON.

import { native } from "#boot";
import { ask } from "../host.js";
import { reportUncaught } from "../loop.js";

type Listener = (data: unknown) => unknown;

const channels = new Map<string, Listener[]>();
/** Keeps what is sent in its order. */
let sending: Promise<unknown> = Promise.resolve();

export function deliver({ channel, data }: { channel: string; data: unknown }): void {
  for (const listener of channels.get(channel) ?? []) Promise.try(listener, data).catch(reportUncaught);
}

export const events = {
  on(channel: string, listener: Listener): () => void {
    const isFirst = !channels.has(channel);
    channels.set(channel, [...(channels.get(channel) ?? []), listener]);
    if (isFirst) native.registerHook("package_event", [...channels.keys()]);
    return () => void channels.set(channel, channels.get(channel)?.filter((other) => other !== listener) ?? []);
  },
  emit(channel: string, data: unknown): void {
    deliver({ channel, data });
    // What has no JSON form is for the package's own scripts.
    sending = sending.then(() => ask("events.emit", { channel, data })).catch(() => {});
  },
};

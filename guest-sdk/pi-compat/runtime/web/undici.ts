// Stands in for npm's `undici`, which needs sockets. The host makes every connection, and it is
// the host that honours proxy variables, so a dispatcher has nothing to decide.

import { lackingFunction } from "../lacking.js";

export { FormData } from "./blob.js";
export { fetch } from "./fetch.js";
export { Headers } from "./headers.js";
export { Request, Response } from "./messages.js";
export { WebSocket } from "./websocket.js";

export class Agent {
  async close(): Promise<void> {}
  async destroy(): Promise<void> {}
}

export { Agent as EnvHttpProxyAgent };
export const ProxyAgent = lackingFunction("undici.ProxyAgent");
export const request = lackingFunction("undici.request");

let dispatcher: unknown = new Agent();
export const getGlobalDispatcher = (): unknown => dispatcher;

export function setGlobalDispatcher(given: unknown): void {
  dispatcher = given;
}

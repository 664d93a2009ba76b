import { type ClientRequest, requestOver } from "./http.js";

export { Agent, globalAgent } from "./http.js";

export const request = (...args: unknown[]): ClientRequest => requestOver("https:", args);
export const get = (...args: unknown[]): ClientRequest => request(...args).end();

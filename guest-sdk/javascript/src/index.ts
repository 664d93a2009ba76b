/** Write Pinfold extensions in TypeScript or JavaScript. `fetch` is the standard one. */

export * as fs from "./fs.ts";
export type * as Interface from "./interface.d.ts";
export type { Call, Content, Json, Output, Registry, Suggestion } from "./registry.ts";
export type { FromSchema } from "./schema.ts";
export { agent, config, env, HostError, host, model, process, state, ui } from "./services.ts";

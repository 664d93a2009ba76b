// `@earendil-works/pi-coding-agent` as packages see it: the library, running inside the sandbox
// under the package's own grants, with the commonest helpers here so that they load nothing.

import { type CreateAgentSessionOptions, createAgentSession as createSession } from "@earendil-works/pi-coding-agent";
import { modelRuntime } from "../models.js";

export * from "@earendil-works/pi-coding-agent";
export { agentFolder as getAgentDir } from "../../places.js";

export const CONFIG_DIR_NAME = ".pi";
export const defineTool = <Tool>(tool: Tool): Tool => tool;
export const isToolCallEventType = (name: string, event: { toolName: string }): boolean => event.toolName === name;

/** Pi's own would look for keys and models in files that a package cannot see, and find none. */
export const ModelRuntime = { create: async (): Promise<object> => ({ ...modelRuntime }) };

/** Pi's agent, inside the guest: its model calls need `model`, and its tools the package's grants. */
export function createAgentSession(options: CreateAgentSessionOptions = {}): Promise<unknown> {
  return createSession({ ...options, modelRuntime: modelRuntime as never });
}

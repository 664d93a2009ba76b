// A package's own tools.

import type { AgentToolResult, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Call, native, type Output, type Part } from "#boot";
import { request, toJson, toText } from "../host.js";
import type { SignalSource } from "./calls.js";
import { toolContext } from "./context.js";
import { announceRenderers } from "./renderers.js";
import { registerRewrites } from "./tool-hooks.js";

export interface ToolInfo {
  name: string;
  description: string;
  parameters: object;
  active: boolean;
}

export const tools = new Map<string, ToolDefinition>();

/** Every tool of the session, whoever registered it. */
export function allTools(): ToolInfo[] {
  return request("agent.tools") as ToolInfo[];
}

export function registerTool(tool: ToolDefinition): void {
  if (tool.exposure === "hidden") return;
  tools.set(tool.name, tool);
  const { label, promptSnippet, promptGuidelines, executionMode, annotations } = tool;
  const options = { label, promptSnippet, promptGuidelines, executionMode, annotations };
  native.registerTool(tool.name, toText(tool.description), toJson(tool.parameters), toJson(options));
  if (tool.prepareArguments) registerRewrites();
  if ((tool.renderCall || tool.renderResult) && request("ui.info").mode === "tui") announceRenderers();
}

/** A result in Pi's shape, as the host takes it. */
export function toOutput({
  content,
  details,
  isError,
}: {
  content?: unknown;
  details?: unknown;
  isError?: unknown;
}): Output {
  const parts = ((content ?? []) as Part[]).map(
    (part): Part => (part.type === "image" ? part : { type: "text", text: toText(part.text) }),
  );
  return { content: parts, details: details === undefined ? undefined : toJson(details), isError: isError === true };
}

export async function runTool(call: Call, signal: SignalSource): Promise<Output> {
  const tool = tools.get(call.name);
  if (!tool) throw new Error(`There is no tool named ${call.name}`);
  const update = (partial: AgentToolResult<unknown>): void => native.update(call.id, toJson(partial));
  const result = await tool.execute(call.callId, JSON.parse(call.text), signal(), update, toolContext(signal));
  if (result?.terminate) native.update(call.id, toJson({ terminate: true }));
  return toOutput(result ?? {});
}

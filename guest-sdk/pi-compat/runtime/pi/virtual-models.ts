// Virtual models, which choose one of the user's models for each request. The host makes the request.

import type { AssistantMessage, Context, ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionVirtualModel } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { request, toJson } from "../host.js";
import { context } from "./context.js";
import { modelRegistry } from "./models.js";
import { sessionManager } from "./session.js";

const STATE = "pi.virtual-model-state";
const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

const providers = new Map<string, Map<string, ExtensionVirtualModel>>();

function announce(provider: string): void {
  const models = [...(providers.get(provider)?.values() ?? [])].map(({ thinkingLevels = ["off"], ...model }) => ({
    id: model.id,
    name: model.name,
    input: model.input ?? ["text", "image"],
    contextWindow: model.contextWindow,
    maxTokens: model.maxTokens,
    reasoning: thinkingLevels.some((level) => level !== "off"),
    thinkingLevelMap: Object.fromEntries(LEVELS.map((level) => [level, thinkingLevels.includes(level) ? level : null])),
  }));
  if (models.length > 0) native.registerProvider(provider, toJson({ models }));
  else request("registry.remove", { kind: "provider", name: provider });
}

export function registerVirtualModel(model: ExtensionVirtualModel): void {
  providers.set(model.provider, (providers.get(model.provider) ?? new Map()).set(model.id, model));
  announce(model.provider);
}

export function unregisterVirtualModel(provider: string, id: string): void {
  if (providers.get(provider)?.delete(id)) announce(provider);
}

function stateOf(provider: string, modelId: string): unknown {
  const all = sessionManager
    .getBranch()
    .flatMap((entry) => (entry.type === "custom" && entry.customType === STATE ? [entry.data] : []));
  type Stored = { provider: string; modelId: string; state: unknown };
  return (all as Stored[]).findLast((data) => data.provider === provider && data.modelId === modelId)?.state;
}

/** The host's answer for a request to a virtual model; `undefined` for any other. */
export async function route(
  model: { provider: string; id: string },
  { messages }: Context,
  thinkingLevel: ModelThinkingLevel,
  signal: AbortSignal,
): Promise<object | undefined> {
  const virtual = providers.get(model.provider)?.get(model.id);
  if (!virtual) return undefined;
  const last = messages.findLast((message): message is AssistantMessage => message.role === "assistant");
  const before = last && modelRegistry.find(last.provider, last.model);
  const state = stateOf(model.provider, model.id);
  const reason = messages.at(-1)?.role === "toolResult" ? "continuation" : "user";
  const chosen = await virtual.route(
    { model: model as never, thinkingLevel, reason, previous: before && { model: before }, state, messages, signal },
    context(() => signal),
  );
  if (chosen.state !== undefined && chosen.state !== state)
    request("session.append", {
      customType: STATE,
      data: { provider: model.provider, modelId: model.id, state: chosen.state },
    });
  return { route: `${chosen.model.provider}/${chosen.model.id}`, thinking: chosen.thinkingLevel };
}

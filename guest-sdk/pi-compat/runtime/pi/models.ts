// Models, by id alone. The host makes every request, so no key or address ever reaches the guest.

import type {
  Api,
  AssistantMessage,
  AssistantMessageEventStream,
  Context,
  Model,
  SimpleStreamOptions,
} from "@earendil-works/pi-ai";
import type { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { createAssistantMessageEventStream } from "#library/@earendil-works/pi-ai/dist/utils/event-stream.js";
import {
  getCurrentSystemPrompt,
  getCurrentTools,
  normalizeContext,
} from "#library/@earendil-works/pi-ai/dist/utils/transcript.js";
import { ask, messageOf, request } from "../host.js";
import { ignored, lackingFunction } from "../lacking.js";
import { registered, registerProvider, unregisterProvider } from "./providers.js";

/** What the key getters give. Packages pass it on to `complete`, which has no use for it. */
const PLACEHOLDER = "pinfold-keeps-the-key";

function failure(model: Model<Api>, stopReason: "aborted" | "error", errorMessage: string): AssistantMessage {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
  return {
    role: "assistant",
    content: [],
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage,
    stopReason,
    errorMessage,
    timestamp: Date.now(),
  };
}

/** As in Pi, a failure is a message too. */
export async function complete(
  model: Model<Api>,
  context: Context,
  options: SimpleStreamOptions = {},
): Promise<AssistantMessage> {
  try {
    const { messages } = normalizeContext(context);
    const parameters = {
      model: `${model.provider}/${model.id}`,
      system: getCurrentSystemPrompt(messages) || undefined,
      messages: messages
        .filter((message) => message.role !== "system")
        .map((message) => ({ ...message, timestamp: message.timestamp ?? Date.now() })),
      tools: getCurrentTools(messages).map(({ name, description, parameters }) => ({ name, description, parameters })),
      maxTokens: options.maxTokens,
      temperature: options.temperature,
      thinking: options.reasoning,
    };
    const answer = await ask("model.complete", parameters, options.signal);
    return (answer?.message as AssistantMessage | undefined) ?? failure(model, "aborted", "The request was aborted");
  } catch (error) {
    return failure(model, "error", messageOf(error));
  }
}

/** The host answers whole, so each part of the answer is one delta. */
export function stream(
  model: Model<Api>,
  context: Context,
  options?: SimpleStreamOptions,
): AssistantMessageEventStream {
  const events = createAssistantMessageEventStream();
  const push = (event: object): void => events.push(event as never);
  void complete(model, context, options).then((partial) => {
    const reason = partial.stopReason;
    if (reason === "error" || reason === "aborted") return push({ type: "error", reason, error: partial });
    push({ type: "start", partial });
    for (const [contentIndex, part] of partial.content.entries()) {
      const kind = part.type.toLowerCase();
      const text =
        part.type === "text"
          ? part.text
          : part.type === "thinking"
            ? part.thinking
            : JSON.stringify(Reflect.get(part, "arguments"));
      push({ type: `${kind}_start`, contentIndex, partial });
      push({ type: `${kind}_delta`, contentIndex, delta: text, partial });
      push({
        type: `${kind}_end`,
        contentIndex,
        partial,
        ...(part.type === "toolCall" ? { toolCall: part } : { content: text }),
      });
    }
    return push({ type: "done", reason, message: partial });
  });
  return events;
}

const list = (): Model<Api>[] => request("model.list");
const find = (provider: string, id: string): Model<Api> | undefined =>
  list().find((model) => model.provider === provider && model.id === id);
const isUsable = (provider: string): boolean => list().some((model) => model.provider === provider);
const authOf = async (provider: string): Promise<object | undefined> =>
  isUsable(provider) ? { auth: { apiKey: PLACEHOLDER } } : undefined;

const ofType = (type: string, provider?: string): Model<Api>[] =>
  list().filter((model) => type === "chat" && (provider ?? model.provider) === model.provider);
const chatModels = (provider?: string): Model<Api>[] => ofType("chat", provider);
const findOfType = (type: string, provider: string, id: string): Model<Api> | undefined =>
  ofType(type, provider).find((model) => model.id === id);

const shared = {
  complete,
  completeSimple: complete,
  stream,
  streamSimple: stream,
  registerProvider,
  unregisterProvider,
  getModelOfType: findOfType,
  getModelsOfType: ofType,
  getAvailableOfType: async (type: string, provider?: string): Promise<Model<Api>[]> => ofType(type, provider),
  getProvider: (): undefined => undefined,
  getRegisteredProviderIds: (): string[] => [...registered.keys()],
  getRegisteredProviderConfig: (provider: string): object | undefined => registered.get(provider),
  getRegisteredNativeProvider: (): undefined => undefined,
  registerVirtualModel: (): void => ignored("registerVirtualModel"),
  unregisterVirtualModel(): void {},
  isUsingOAuth: (): boolean => false,
  getError: (): undefined => undefined,
  getProviderAuthStatus: (provider: string): object => ({ configured: isUsable(provider) }),
  /** The host's list is always current. */
  refresh: async (): Promise<object> => ({ aborted: false, errors: new Map() }),
  classify: lackingFunction("modelRegistry.classify"),
  generateImages: lackingFunction("modelRegistry.generateImages"),
};

/** What Pi's `createAgentSession` needs to run an agent inside the guest. */
export const modelRuntime = {
  ...shared,
  getModel: find,
  getPhysicalModel: find,
  getModels: chatModels,
  getAllModels: chatModels,
  getAvailable: async (provider?: string): Promise<Model<Api>[]> => chatModels(provider),
  getAllAvailable: async (provider?: string): Promise<Model<Api>[]> => chatModels(provider),
  getProviders: (): never[] => [],
  registerNativeProvider: registerProvider,
  isUsingSubscription: (): boolean => false,
  // A key that a package copies here is the placeholder, and the host uses its own.
  async setRuntimeApiKey(): Promise<void> {},
  async removeRuntimeApiKey(): Promise<void> {},
  async settleCredentialWrites(): Promise<void> {},
  listCredentials: async (): Promise<never[]> => [],
  getCompatibilityRequestConfig: lackingFunction("ModelRuntime's getCompatibilityRequestConfig"),
  streamDeferred: lackingFunction("ModelRuntime's streamDeferred"),
  fetchDeferred: lackingFunction("ModelRuntime's fetchDeferred"),
  cancelDeferred: lackingFunction("ModelRuntime's cancelDeferred"),
  resolveModel: lackingFunction("ModelRuntime's resolveModel"),
  login: lackingFunction("ModelRuntime's login"),
  logout: lackingFunction("ModelRuntime's logout"),
  getAvailableSnapshot: list,
  hasConfiguredAuth: isUsable,
  checkAuth: authOf,
  getAuth: (target: string | Model<Api>): Promise<object | undefined> =>
    authOf(typeof target === "string" ? target : target.provider),
} satisfies Record<keyof ModelRuntime, unknown>;

export const modelRegistry = {
  ...shared,
  runtime: modelRuntime,
  find,
  findOfType,
  getAll: list,
  getAvailable: list,
  hasConfiguredAuth: (model: Model<Api>): boolean => isUsable(model.provider),
  getProviderDisplayName: (provider: string): string => provider,
  getProviderAuth: authOf,
  getApiKey: async (model: Model<Api>): Promise<string | undefined> =>
    isUsable(model.provider) ? PLACEHOLDER : undefined,
  getApiKeyForProvider: async (provider: string): Promise<string | undefined> =>
    isUsable(provider) ? PLACEHOLDER : undefined,
  getApiKeyAndHeaders: async (model: Model<Api>): Promise<object> =>
    isUsable(model.provider) ? { ok: true, apiKey: PLACEHOLDER } : { ok: false, error: `${model.provider} has no key` },
} satisfies Record<keyof ModelRegistry | "runtime" | "completeSimple" | "getApiKey", unknown>;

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
import { messageOf, Pending, request } from "../host.js";
import { lackingFunction } from "../lacking.js";
import { registered, registerProvider, unregisterProvider } from "./providers.js";
import { registerVirtualModel, unregisterVirtualModel } from "./virtual-models.js";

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
async function answer(
  model: Model<Api>,
  context: Context,
  options: SimpleStreamOptions,
  onEvent?: (event: StreamEvent) => void,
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
      stream: onEvent !== undefined,
    };
    const pending = options.signal?.aborted ? undefined : new Pending("model.complete", parameters, onEvent as never);
    const cancel = (): void => pending?.cancel();
    options.signal?.addEventListener("abort", cancel);
    const result = await pending?.result.finally(() => options.signal?.removeEventListener("abort", cancel));
    return (result?.message as AssistantMessage | undefined) ?? failure(model, "aborted", "The request was aborted");
  } catch (error) {
    return failure(model, "error", messageOf(error));
  }
}

export const complete = (
  model: Model<Api>,
  context: Context,
  options: SimpleStreamOptions = {},
): Promise<AssistantMessage> => answer(model, context, options);

type StreamEvent = {
  type: string;
  contentIndex: number;
  delta?: string;
  content?: string;
  toolCall?: object;
  id?: string;
  toolName?: string;
};

/** The host sends only what is new, and Pi's events carry the whole message so far. */
function grow(
  parts: Record<string, unknown>[],
  { type, contentIndex, delta, content, toolCall, id, toolName }: StreamEvent,
): void {
  const [kind, stage] = type.split("_");
  if (kind === "toolcall")
    parts[contentIndex] = { type: "toolCall", id, name: toolName, arguments: {}, ...parts[contentIndex], ...toolCall };
  else if (stage)
    parts[contentIndex] = { type: kind, [kind]: content ?? `${parts[contentIndex]?.[kind] ?? ""}${delta ?? ""}` };
}

export function stream(
  model: Model<Api>,
  context: Context,
  options: SimpleStreamOptions = {},
): AssistantMessageEventStream {
  const events = createAssistantMessageEventStream();
  const partial = { ...failure(model, "error", ""), stopReason: "pending", errorMessage: undefined };
  const onEvent = (event: StreamEvent): void => {
    if (event.type === "done" || event.type === "error") return;
    grow(partial.content as never, event);
    events.push({ ...event, partial } as never);
  };
  void answer(model, context, options, onEvent).then((message) => {
    const reason = message.stopReason;
    const hasFailed = reason === "error" || reason === "aborted";
    events.push((hasFailed ? { type: "error", reason, error: message } : { type: "done", reason, message }) as never);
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
  registerVirtualModel: (...args: Parameters<typeof registerVirtualModel>): void => registerVirtualModel(...args),
  unregisterVirtualModel: (provider: string, id: string): void => unregisterVirtualModel(provider, id),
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

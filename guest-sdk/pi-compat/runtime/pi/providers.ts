// `pi.registerProvider`.

import type { Provider } from "@earendil-works/pi-ai";
import type { ProviderConfig } from "@earendil-works/pi-coding-agent";
import { type Call, native } from "#boot";
import { lazyStream } from "#library/@earendil-works/pi-ai/dist/api/lazy.js";
import { normalizeContext } from "#library/@earendil-works/pi-ai/dist/utils/transcript.js";
import { request, toJson } from "../host.js";
import { accountKey, offerSignIn, signInOf } from "./accounts.js";
import { route } from "./virtual-models.js";

/** What this package has registered. Other packages' providers are only models in the host's list. */
export const registered = new Map<string, ProviderConfig>();
const streaming = new Map<string, ProviderConfig>();

/** The host takes strings literally. A `$NAME` can mean only a variable that the package was granted. */
function withVariables(text: string | undefined): string | undefined {
  return text?.replace(/\$\{?(\w+)\}?/g, (written, name) => process.env[name] ?? written);
}

/** A provider given as an object streams by itself, and finds its own key. */
function configOf(provider: Provider): ProviderConfig {
  const surroundings = { env: async (name: string) => process.env[name], fileExists: async () => false };
  const { oauth, apiKey } = provider.auth;
  return {
    name: provider.name,
    baseUrl: provider.baseUrl,
    models: provider.getModels() as never,
    oauth: oauth && signInOf(oauth),
    streamSimple: (model, context, options) =>
      lazyStream(model, async () => {
        const signal = options?.signal ?? new AbortController().signal;
        const found = options?.apiKey ? undefined : await apiKey?.resolve({ ctx: surroundings, signal });
        return provider.streamSimple(model, context, { ...options, ...found?.auth });
      }),
  };
}

export function registerProvider(name: string | object, config: ProviderConfig = {}): void {
  if (typeof name !== "string") {
    registerProvider((name as Provider).id, configOf(name as Provider));
    return;
  }
  if (config.oauth) offerSignIn(name, config.oauth);
  const headers =
    config.headers &&
    Object.fromEntries(Object.entries(config.headers).map(([field, text]) => [field, withVariables(text)]));
  const resolved = { ...config, apiKey: withVariables(config.apiKey), headers, oauth: undefined } as ProviderConfig;
  if (!config.streamSimple) {
    native.registerProvider(name, toJson(resolved));
    registered.set(name, config);
    return;
  }
  // Given no address, the host asks us.
  streaming.set(name, resolved);
  const models = config.models?.map((model) => ({ ...model, api: undefined, baseUrl: undefined }));
  native.registerProvider(name, toJson({ name: config.name, models }));
  registered.set(name, config);
}

export function unregisterProvider(name: string): void {
  registered.delete(name);
  streaming.delete(name);
  request("registry.remove", { kind: "provider", name });
}

export async function runProvider(call: Call, signal: AbortSignal): Promise<object> {
  const { model, context, options } = JSON.parse(call.text);
  const routed = await route(model, context, options.reasoning ?? "off", signal);
  if (routed) return routed;
  const config = streaming.get(call.name);
  if (!config?.streamSimple) throw new Error(`There is no provider named ${call.name}`);
  const { api, baseUrl, apiKey, headers } = config;
  const own = config.models?.find(({ id }) => id === model.id);
  const events = config.streamSimple({ ...model, api, baseUrl, ...own }, normalizeContext(context), {
    ...options,
    apiKey: (await accountKey(call.name, signal)) ?? apiKey,
    headers,
    signal,
  });
  for await (const event of events) {
    if (event.type !== "done" && event.type !== "error")
      native.update(call.id, toJson({ ...event, partial: undefined }));
  }
  return events.result();
}

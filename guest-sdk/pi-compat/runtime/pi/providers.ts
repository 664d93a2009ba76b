// `pi.registerProvider`.

import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ProviderConfig } from "@earendil-works/pi-coding-agent";
import { type Call, native } from "#boot";
import { normalizeContext } from "#library/@earendil-works/pi-ai/dist/utils/transcript.js";
import { request, toJson } from "../host.js";
import { ignored } from "../lacking.js";

/** What this package has registered. Other packages' providers are only models in the host's list. */
export const registered = new Map<string, ProviderConfig>();
const streaming = new Map<string, ProviderConfig>();

/** The host takes strings literally. A `$NAME` can mean only a variable that the package was granted. */
function withVariables(text: string | undefined): string | undefined {
  return text?.replace(/\$\{?(\w+)\}?/g, (written, name) => process.env[name] ?? written);
}

export function registerProvider(name: string | object, config: ProviderConfig = {}): void {
  if (typeof name !== "string") {
    ignored("A provider given as an object");
    return;
  }
  if (config.oauth) ignored("Signing in to a package's provider");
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

export async function runProvider(call: Call, signal: AbortSignal): Promise<AssistantMessage> {
  const { model, context, options } = JSON.parse(call.text);
  const config = streaming.get(call.name);
  if (!config?.streamSimple) throw new Error(`There is no provider named ${call.name}`);
  const { api, baseUrl, apiKey, headers } = config;
  const own = config.models?.find(({ id }) => id === model.id);
  const events = config.streamSimple({ ...model, api, baseUrl, ...own }, normalizeContext(context), {
    ...options,
    apiKey,
    headers,
    signal,
  });
  for await (const event of events) {
    if (event.type !== "done" && event.type !== "error")
      native.update(call.id, toJson({ ...event, partial: undefined }));
  }
  return events.result();
}

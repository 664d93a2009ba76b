// `@earendil-works/pi-ai` as packages see it: the library, with every model request sent to the host.

import type { Api, Model } from "@earendil-works/pi-ai";
import { Type } from "typebox";
import { modelRegistry } from "../models.js";

export * from "@earendil-works/pi-ai";
export * from "@earendil-works/pi-ai/compat";
export { complete, complete as completeSimple, stream, stream as streamSimple } from "../models.js";
export { Type };

/** An enumeration that every provider accepts. Nearly every package with a tool uses it, so it loads nothing else. */
export function StringEnum(
  values: readonly string[],
  options: { description?: string; default?: string } = {},
): unknown {
  const notes = Object.entries({ description: options.description, default: options.default }).filter(
    ([, value]) => value,
  );
  return Type.Unsafe({ type: "string", enum: values, ...Object.fromEntries(notes) });
}

export const getModel = (provider: string, id: string): Model<Api> | undefined => modelRegistry.find(provider, id);
export const getModels = (provider: string): Model<Api>[] => modelRegistry.getModelsOfType("chat", provider);
export const getProviders = (): string[] => [...new Set(modelRegistry.getAll().map((model) => model.provider))];

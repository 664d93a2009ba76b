import { deserialize, serialize } from "@ungap/structured-clone";

export function structuredClone(value: unknown): unknown {
  return deserialize(serialize(value));
}

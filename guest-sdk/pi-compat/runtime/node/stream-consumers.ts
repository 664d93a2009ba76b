import { concatenate, type Data, fromBytes, toBytes } from "./bytes.js";

type Source = AsyncIterable<Data> | Iterable<Data>;

export async function bytes(source: Source): Promise<Uint8Array<ArrayBuffer>> {
  return concatenate(await Array.fromAsync(source, (chunk) => toBytes(chunk)));
}

export const arrayBuffer = async (source: Source): Promise<ArrayBuffer> => (await bytes(source)).buffer;
export const blob = async (source: Source): Promise<Blob> => new Blob([await bytes(source)]);
export const buffer = async (source: Source): Promise<unknown> => fromBytes(await bytes(source));
export const text = async (source: Source): Promise<string> => new TextDecoder().decode(await bytes(source));
export const json = async (source: Source): Promise<unknown> => JSON.parse(await text(source));

import { ask } from "../host.js";

type Address = { address: string; family: number };
type Options = number | { family?: number; all?: boolean };

/** The host answers only for names that the package may reach, with the addresses that it may connect to. */
export async function lookup(hostname: string, options: Options = {}): Promise<Address | Address[]> {
  const { family = 0, all = false } = typeof options === "number" ? { family: options } : options;
  const addresses = (await ask("net.lookup", { host: hostname.toLowerCase() })) ?? [];
  const found = addresses
    .map((address) => ({ address, family: address.includes(":") ? 6 : 4 }))
    .filter((entry) => !family || entry.family === family);
  if (found.length === 0)
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), { code: "ENOTFOUND", hostname });
  return all ? found : found[0];
}

const resolver =
  (family: number) =>
  async (hostname: string): Promise<string[]> =>
    ((await lookup(hostname, { family, all: true })) as Address[]).map(({ address }) => address);

export const [resolve4, resolve6] = [4, 6].map(resolver);

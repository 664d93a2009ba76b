// IP addresses as text.

import { native } from "#boot";

export function isIPv4(text: string): boolean {
  return /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/.test(text);
}

export function isIPv6(text: string): boolean {
  return /^[\da-f:.]+(%[\w.-]+)?$/i.test(text) && native.parseUrl(`http://[${text.split("%")[0]}]`) !== undefined;
}

export function isIP(text: string): number {
  return isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0;
}

/** Its 128 bits, with IPv4 mapped into IPv6. */
function bitsOf(address: string): bigint {
  const plain = new URL(`http://[${isIPv4(address) ? `::ffff:${address}` : address.split("%")[0]}]`).host.slice(1, -1);
  const [head, tail = []] = plain.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

export class BlockList {
  readonly #ranges: [bigint, bigint][] = [];

  addAddress(address: string): void {
    this.addRange(address, address);
  }

  addRange(first: string, last: string): void {
    this.#ranges.push([bitsOf(first), bitsOf(last)]);
  }

  addSubnet(address: string, prefix: number): void {
    const rest = (1n << BigInt((isIPv4(address) ? 32 : 128) - prefix)) - 1n;
    this.#ranges.push([bitsOf(address) & ~rest, bitsOf(address) | rest]);
  }

  check(address: string): boolean {
    const bits = isIP(address) ? bitsOf(address) : -1n;
    return this.#ranges.some(([first, last]) => first <= bits && bits <= last);
  }
}

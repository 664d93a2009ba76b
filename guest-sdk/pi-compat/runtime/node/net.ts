// Guests have no sockets, so only the address checks are here.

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

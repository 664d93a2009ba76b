// After a refusal in the terminal, the user is offered the grant and the act is tried again.

import { ask, request } from "./host.js";
import type { GrantsOffer } from "./interface.js";

/** Whether the act is worth trying again. */
export function isGrantedNow(wanted: GrantsOffer): boolean {
  try {
    return request("grants.offer", wanted);
  } catch {
    // Nobody can be asked while the package is loading.
    return false;
  }
}

/** The same, without blocking. */
export async function getsGranted(wanted: GrantsOffer): Promise<boolean> {
  return (await ask("grants.offer", wanted).catch(() => false)) ?? false;
}

// `user_bash`, where a package may run the user's `!` command in the host's place.

import type { BashOperations } from "@earendil-works/pi-coding-agent";
import { executeBashWithOperations } from "#library/@earendil-works/pi-coding-agent/dist/core/bash-executor.js";
import type { SignalSource } from "./calls.js";
import { answers, type Fields } from "./events.js";

export async function userBash(event: Fields, signal?: SignalSource): Promise<Fields | undefined> {
  for await (const answer of answers("user_bash", () => event, signal)) {
    if (answer.result) return answer;
    if (!answer.operations) continue;
    const operations = answer.operations as BashOperations;
    return {
      result: await executeBashWithOperations(String(event.command), String(event.cwd), operations, {
        signal: signal?.(),
      }),
    };
  }
  return undefined;
}

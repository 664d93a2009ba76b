// The session's own file, which packages read to see the conversation. It lies outside every `read:` grant.

import { request } from "../host.js";
import { writeFileSync } from "../node/fs/files.js";
import { temporaryFolder } from "../places.js";
import { sessionInfo, sessionManager } from "./session.js";

/** The path of a copy, if `path` is that file's. It needs `conversation`. */
export function sessionCopy(path: string): string | undefined {
  if (!path.includes("/sessions/") && !/_[\da-f-]{36}\.jsonl$/.test(path)) return undefined;
  if (path !== sessionInfo().file) return undefined;
  request("grants.require", { capability: "conversation" });
  const copy = `${temporaryFolder()}/session-copy`;
  const lines = [sessionManager.getHeader(), ...sessionManager.getEntries()].map(
    (entry) => `${JSON.stringify(entry)}\n`,
  );
  writeFileSync(copy, lines.join(""));
  return copy;
}

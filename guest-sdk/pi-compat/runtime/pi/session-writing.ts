// The methods of Pi's session that write. Packages reach them by a cast; each has the gate of its effect.

import type { SessionEntry, UsageRecord } from "@earendil-works/pi-coding-agent";
import { request } from "../host.js";
import type { ThinkingLevel } from "../interface.js";
import { sessionInfo, sessionManager } from "./session.js";

type Draft = { type: string; [field: string]: unknown };

const leaf = (): string => sessionInfo().leafId ?? "";

/** Adds an entry, in Pi's shape but for its id and place. */
export function append({ type, ...fields }: Draft, parentId?: string): string {
  if (type === "custom") request("session.append", fields as { customType: string });
  else request("session.write", { entry: { type, ...fields } as never, parentId });
  return leaf();
}

export function appendUsage({ provider, model, usage }: UsageRecord): void {
  request("session.add_usage", { provider, model, usage: usage as never });
}

const after = (_: unknown): string => leaf();

export const writers = {
  appendMessage: (message: object): string => append({ type: "message", message }),
  appendCustomEntry: (customType: string, data?: unknown): string => append({ type: "custom", customType, data }),
  appendCustomMessageEntry: (customType: string, content: unknown, display: boolean, details?: unknown): string =>
    append({ type: "custom_message", customType, content, display, details }),
  appendCompaction: (
    summary: string,
    firstKeptEntryId: string | null,
    tokensBefore: number,
    details?: unknown,
  ): string => append({ type: "compaction", summary, firstKeptEntryId, tokensBefore, details, fromHook: true }),
  appendContextEdit: (targetId: string, replacement: unknown): string =>
    append({ type: "context_edit", targetId, replacement }),
  appendSessionInfo: (name: string): string => after(request("session.set_name", { name })),
  appendLabelChange: (entryId: string, label?: string): string =>
    after(request("session.set_label", { entryId, label })),
  appendModelChange: (provider: string, id: string): string =>
    after(request("agent.set_model", { model: `${provider}/${id}` })),
  appendThinkingLevelChange: (level: ThinkingLevel): string => after(request("agent.set_thinking", { level })),
  appendUsage(kind: string, provider: string, model: string, usage: UsageRecord["usage"]): SessionEntry | undefined {
    appendUsage({ kind, provider, model, usage });
    return sessionManager.getLeafEntry();
  },
  branch: (parentId: string): void => void request("session.write", { parentId }),
  resetLeaf: (): void => void request("session.write", { parentId: "" }),
  branchWithSummary: (from: string | null, summary: string, details?: unknown): string =>
    append({ type: "branch_summary", fromId: leaf() || "root", summary, details, fromHook: true }, from ?? ""),
};

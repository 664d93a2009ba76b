// `ctx.sessionManager`: it reads copies of the host's entries.

import { dirname } from "node:path";
import {
  buildContextEntries,
  buildSessionContext,
  buildSessionProjection,
  type SessionEntry,
  type SessionTreeNode,
} from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { request } from "../host.js";
import { writers } from "./session-writing.js";

interface SessionInfo {
  id: string;
  file: string | null;
  name: string | null;
  leafId: string | null;
  model: object | null;
  thinkingLevel: string;
  idle: boolean;
  pendingMessages: boolean;
  projectTrusted: boolean;
  contextUsage: object | null;
}

export function sessionInfo(): SessionInfo {
  return request("session.info");
}

/** Renderers ask on every frame. Each new entry moves the leaf, so the leaf tells when to ask again. */
const copies = new Map<boolean, { version: string; entries: SessionEntry[] }>();

function entries(branch: boolean): SessionEntry[] {
  const { id, leafId } = sessionInfo();
  const version = `${id} ${leafId}`;
  let copy = copies.get(branch);
  if (copy?.version !== version) copy = { version, entries: request("session.entries", { branch }) };
  copies.set(branch, copy);
  return [...copy.entries];
}

function getBranch(fromId?: string): SessionEntry[] {
  if (fromId === undefined) return entries(true);
  // Parents come before their children.
  let wanted: string | null = fromId;
  const path: SessionEntry[] = [];
  for (const entry of entries(false).reverse()) {
    if (entry.id !== wanted) continue;
    path.push(entry);
    wanted = entry.parentId;
  }
  return path.reverse();
}

function labels(): Map<string, string | undefined> {
  return new Map(entries(false).flatMap((entry) => (entry.type === "label" ? [[entry.targetId, entry.label]] : [])));
}

function getTree(): SessionTreeNode[] {
  const named = labels();
  const nodes = new Map<string | null, SessionTreeNode>();
  const roots: SessionTreeNode[] = [];
  for (const entry of entries(false)) {
    const node = { entry, children: [], label: named.get(entry.id) };
    (nodes.get(entry.parentId)?.children ?? roots).push(node);
    nodes.set(entry.id, node);
  }
  return roots;
}

export const sessionManager = {
  ...writers,
  isPersisted: (): boolean => sessionInfo().file !== null,
  getEntryCount: (): number => entries(false).length,
  getChildren: (id: string): SessionEntry[] => entries(false).filter((entry) => entry.parentId === id),
  getCwd: (): string => native.workspaceFolder,
  getSessionId: (): string => sessionInfo().id,
  getSessionFile: (): string | undefined => sessionInfo().file ?? undefined,
  getSessionDir: (): string => (sessionInfo().file ? dirname(sessionInfo().file ?? "") : ""),
  getSessionName: (): string | undefined => sessionInfo().name ?? undefined,
  getHeader: (): object => ({ type: "session", version: 3, id: sessionInfo().id, cwd: native.workspaceFolder }),
  getLeafId: (): string | null => sessionInfo().leafId,
  getLeafEntry: (): SessionEntry | undefined => entries(true).at(-1),
  getEntries: (): SessionEntry[] => entries(false),
  getEntry: (id: string): SessionEntry | undefined => entries(false).findLast((entry) => entry.id === id),
  getLabel: (id: string): string | undefined => labels().get(id) ?? undefined,
  getBranch,
  getTree,
  buildContextEntries: (): unknown => buildContextEntries(entries(true)),
  buildSessionContext: (): unknown => buildSessionContext(entries(true)),
  buildSessionProjection: (): unknown => buildSessionProjection(entries(true)),
};

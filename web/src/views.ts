// Which screen is shown. It is in the address, so a reload and the back button keep to it.

import { GitFork, History, ListTree, MessageSquare, Package } from "lucide-react";
import { useSyncExternalStore } from "react";

export const VIEWS = [
  { id: "chat", name: "Chat", Icon: MessageSquare },
  { id: "timeline", name: "Timeline", Icon: ListTree },
  { id: "tree", name: "Tree", Icon: GitFork },
  { id: "sessions", name: "Sessions", Icon: History },
  { id: "packages", name: "Packages", Icon: Package },
] as const;

export type View = (typeof VIEWS)[number]["id"];

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useView(): View {
  return useSyncExternalStore(subscribe, () => VIEWS.find(({ id }) => location.hash === `#${id}`)?.id ?? "chat");
}

export function show(view: View): void {
  location.hash = view;
}

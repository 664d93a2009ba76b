// What the text before the cursor could become.

import { useEffect, useState } from "react";
import { call } from "../connection.ts";
import type { Completing, Item } from "../protocol.d.ts";

interface Query {
  what: Completing;
  typed: string;
  /** Where the text that a choice replaces begins. */
  start: number;
}

export interface Menu {
  items: Item[];
  /** A command may take any words, so these are only suggestions. */
  isOptional: boolean;
  /** The text before the cursor once an item is chosen. */
  completed: (item: Item) => string;
}

function queryOf(before: string): Query | undefined {
  const [mention, quoted, bare] = before.match(/(?<=^|\s)@(?:"([^"\n]*)|([^\s"]*))$/) ?? [];
  if (mention) return { what: "file", typed: quoted ?? bare ?? "", start: before.length - mention.length };
  const [, name, typed] = before.match(/^\/([^\s/]*)(?: (.*))?$/) ?? [];
  if (name === undefined) return undefined;
  return typed === undefined
    ? { what: "command", typed: name, start: 0 }
    : { what: { argument: name }, typed, start: name.length + 2 };
}

function spelled({ what }: Query, { label }: Item): string {
  if (what !== "file") return what === "command" ? `/${label} ` : label;
  const quote = /\s/.test(label) ? '"' : "";
  return label.endsWith("/") ? `@${quote}${label}` : `@${quote}${label}${quote} `;
}

/** A menu is only ever for the text as it is now, so that Enter never picks from a stale one. */
export function useCompletion(before: string): Menu | undefined {
  const [found, setFound] = useState<Menu & { before: string }>();
  useEffect(() => {
    const query = queryOf(before);
    if (!query) return;
    let isWanted = true;
    const completed = (item: Item): string => before.slice(0, query.start) + spelled(query, item);
    call({ type: "complete", what: query.what, typed: query.typed }).then(
      (items) => isWanted && setFound({ items, completed, before, isOptional: typeof query.what === "object" }),
      // The lost connection is shown already.
      () => {},
    );
    return () => {
      isWanted = false;
    };
  }, [before]);
  return found?.before === before && found.items.length > 0 ? found : undefined;
}

// Completions in the editor: the host's own, and the package's providers stacked on them.

import type { AutocompleteProviderFactory } from "@earendil-works/pi-coding-agent";
import type { AutocompleteProvider } from "@earendil-works/pi-tui";
import { native } from "#boot";
import { ask, toPlain } from "../host.js";
import type { Suggestions } from "../interface.js";
import type { SignalSource } from "./calls.js";

const factories: AutocompleteProviderFactory[] = [];
let stacked: AutocompleteProvider | undefined;
/** The host's editor has its own suggestions already, so they are not fetched for it. */
let isForHost = false;

const hosts: AutocompleteProvider = {
  async getSuggestions(lines, line, column, { force = false, signal }) {
    if (isForHost) return null;
    const before = [...lines.slice(0, line), lines[line].slice(0, column)].join("\n");
    const found = await ask("ui.suggest", { before, forced: force }, signal);
    return found?.items.length ? found : null;
  },
  applyCompletion(lines, line, column, { value }, prefix) {
    const before = lines[line].slice(0, column - prefix.length) + value;
    return { lines: lines.with(line, before + lines[line].slice(column)), cursorLine: line, cursorCol: before.length };
  },
};

export function completer(): AutocompleteProvider {
  stacked ??= factories.reduce((below, factory) => factory(below), hosts);
  return stacked;
}

export function addAutocompleteProvider(factory: AutocompleteProviderFactory): void {
  stacked = undefined;
  if (factories.push(factory) === 1) native.registerHook("complete_editor", []);
}

/** The host replaces the text before the cursor, so each item is applied here to learn what it makes of the line. */
export async function completeEditor(
  { before, forced }: { before: string; forced: boolean },
  signal: SignalSource,
): Promise<Suggestions | undefined> {
  const lines = before.split("\n");
  const [line, last] = [lines.length - 1, lines[lines.length - 1]];
  isForHost = true;
  try {
    const found = await completer().getSuggestions(lines, line, last.length, { force: forced, signal: signal() });
    const items = found?.items.map((item) => ({
      label: toPlain(item.label) ?? "",
      description: toPlain(item.description) ?? "",
      value: completer()
        .applyCompletion([...lines], line, last.length, item, found.prefix)
        .lines.slice(line)
        .join("\n"),
    }));
    return items?.length ? { prefix: last, items } : undefined;
  } finally {
    isForHost = false;
  }
}

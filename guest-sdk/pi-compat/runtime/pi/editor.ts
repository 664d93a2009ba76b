// A package's editor in the place of the host's.

import type { CustomEditor } from "@earendil-works/pi-coding-agent";
import type { EditorComponent } from "@earendil-works/pi-tui";
import { getEditorTheme } from "#library/@earendil-works/pi-coding-agent/dist/modes/interactive/theme/theme.js";
import { Pending } from "../host.js";
import type { EditorAction } from "../interface.js";
import { reportUncaught } from "../loop.js";
import { completer } from "./completions.js";
import { keybindings } from "./screen.js";
import { Surface } from "./surface.js";

type Editor = EditorComponent & Partial<CustomEditor>;
export type EditorFactory = (tui: Surface, theme: unknown, keybindings: unknown) => Editor;

let current: { factory: EditorFactory; surface: Surface; pending: Pending<"ui.replace_editor"> } | undefined;

export const getEditorComponent = (): EditorFactory | undefined => current?.factory;

const textOf = (editor: Editor): string => editor.getExpandedText?.() ?? editor.getText();

/** Gives the editor what Pi would, except where it has handlers of its own. */
function connect(editor: Editor, send: (text: string, action: EditorAction) => void): void {
  const submit = (text: string, action: EditorAction): void => {
    editor.addToHistory?.(text);
    editor.setText("");
    send(text, action);
  };
  editor.onSubmit = (text) => submit(text, "submit");
  editor.onEscape ??= () => send(textOf(editor), "interrupt");
  editor.onCtrlD ??= () => send("", "exit");
  editor.actionHandlers?.set("app.message.followUp", () => submit(textOf(editor), "followUp"));
  editor.setAutocompleteProvider?.(completer());
}

export function setEditorComponent(factory: EditorFactory | undefined): void {
  current?.pending.cancel();
  current?.surface.close();
  current = undefined;
  if (!factory) return;

  const send = (text: string, action?: EditorAction): void =>
    pending.send({ lines: surface.linesOf(editor, surface.terminal.columns), text, action });
  const surface: Surface = new Surface(() => send(textOf(editor)));
  const editor = factory(surface, getEditorTheme(), keybindings());
  const pending = new Pending("ui.replace_editor", {}, (input) => {
    if (input.type !== "text") return surface.take(input);
    editor.setText(input.data ?? "");
    surface.requestRender();
  });
  connect(editor, send);
  surface.component = editor;
  surface.setFocus(editor);
  current = { factory, surface, pending };
  // It ends when it is refused, or another package's takes its place.
  void pending.result.catch(reportUncaught).then(() => surface.close());
}

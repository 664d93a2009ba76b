// `ctx.ui`.

import type { ExtensionUIContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { ask, notify, request, toPlain } from "../host.js";
import { ignored } from "../lacking.js";
import { custom, setWidget, type WidgetContent } from "./components.js";
import { screen, theme } from "./screen.js";

type InputHandler = (data: string) => { consume?: boolean; data?: string } | undefined;

const inputHandlers = new Set<InputHandler>();

/** A key from outside the package's own dialogs, passed through its handlers. */
export function terminalInput({ data }: { data: string }): object {
  for (const handler of inputHandlers) {
    const answer = handler(data);
    if (answer?.consume) return answer;
    data = answer?.data ?? data;
  }
  return { data };
}

async function dialog<Answer>(
  method: string,
  parameters: object,
  options?: ExtensionUIDialogOptions,
): Promise<Answer | undefined> {
  return (await ask<Answer>(method, { ...parameters, timeoutMs: options?.timeout }, options?.signal)) ?? undefined;
}

/** Pi draws these in its terminal and drops them elsewhere. */
const undrawn = (name: string) => (): void => ignored(`ui.${name}`, "tui");

export const ui = {
  notify: (message: string, level = "info"): void =>
    notify(message, ["warning", "error"].includes(level) ? level : "info"),
  async select(title: string, options: string[], settings?: ExtensionUIDialogOptions): Promise<string | undefined> {
    const shown = options.map(toPlain);
    return options[shown.indexOf(await dialog("ui.select", { title: toPlain(title), options: shown }, settings))];
  },
  input: (title: string, placeholder?: string, settings?: ExtensionUIDialogOptions) =>
    dialog<string>("ui.input", { title: toPlain(title), placeholder }, settings),
  editor: (title: string, prefill?: string) => dialog<string>("ui.editor", { title: toPlain(title), prefill }),
  confirm: async (title: string, message?: string, settings?: ExtensionUIDialogOptions): Promise<boolean> =>
    (await dialog<boolean>("ui.confirm", { title: toPlain(title), message: toPlain(message) ?? "" }, settings)) ??
    false,
  custom: (...args: Parameters<typeof custom>): Promise<unknown> => custom(...args),

  setStatus: (key: string, text?: string): void => void request("ui.status", { key, text: toPlain(text) }),
  setTitle: (title: string): void => void request("ui.title", { title }),
  setWorkingMessage: (message?: string): void => void request("ui.working", { message: toPlain(message) }),
  setWidget: (key: string, content: WidgetContent, options?: { placement?: string }): void =>
    setWidget(key, content, options?.placement),
  setHeader: (factory: WidgetContent): void => void (screen().mode === "tui" && setWidget("header", factory, "header")),
  setFooter: (factory: WidgetContent): void => void (screen().mode === "tui" && setWidget("footer", factory, "footer")),

  getEditorText: (): string => request("ui.get_editor_text"),
  setEditorText: (text: string): void => void request("ui.set_editor_text", { text }),
  pasteToEditor: (text: string): void => void request("ui.set_editor_text", { text, insert: true }),
  onTerminalInput(handler: InputHandler): () => void {
    if (screen().mode !== "tui") return () => {};
    if (inputHandlers.add(handler).size === 1) native.registerHook("terminal_input", []);
    return () => {
      if (inputHandlers.delete(handler) && inputHandlers.size === 0)
        request("registry.remove", { kind: "hook", name: "terminal_input" });
    };
  },

  get theme(): unknown {
    return theme();
  },
  getAllThemes: (): object[] => [{ name: theme().name, path: undefined }],
  getTheme: (name: string): unknown => (name === theme().name ? theme() : undefined),
  setTheme: (): object => ({ success: false, error: "Only the user chooses the theme in Pinfold" }),
  getToolsExpanded: (): boolean => false,
  getEditorComponent: (): undefined => undefined,

  addAutocompleteProvider: undrawn("addAutocompleteProvider"),
  setEditorComponent: undrawn("setEditorComponent"),
  setHiddenThinkingLabel: undrawn("setHiddenThinkingLabel"),
  setToolsExpanded: undrawn("setToolsExpanded"),
  setWorkingIndicator: undrawn("setWorkingIndicator"),
  setWorkingVisible: undrawn("setWorkingVisible"),
} satisfies Record<keyof ExtensionUIContext, unknown>;

// `ctx.ui`.

import type {
  ExtensionUIContext,
  ExtensionUIDialogOptions,
  WorkingIndicatorOptions,
} from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { ask, notify, type ParametersOf, type ResultOf, request, toPlain } from "../host.js";
import type { Placement } from "../interface.js";
import { reportUncaught } from "../loop.js";
import { addAutocompleteProvider } from "./completions.js";
import { custom } from "./components.js";
import { type EditorFactory, getEditorComponent, setEditorComponent } from "./editor.js";
import { screen, theme } from "./screen.js";
import { getAllThemes, getTheme, setTheme } from "./themes.js";
import { setWidget, type WidgetContent } from "./widgets.js";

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

async function dialog<M extends `ui.${"confirm" | "select" | "input" | "editor"}`>(
  method: M,
  parameters: ParametersOf<M>,
  options?: ExtensionUIDialogOptions,
): Promise<NonNullable<ResultOf<M>> | undefined> {
  return (await ask(method, { ...parameters, timeoutMs: options?.timeout }, options?.signal)) ?? undefined;
}

const plain = (text: unknown): string => toPlain(text) ?? "";

/** Pi does these in its terminal and drops them elsewhere. A refusal is told, and the package goes on without. */
function inTerminal(act: () => unknown): void {
  try {
    if (screen().mode === "tui") act();
  } catch (error) {
    reportUncaught(error);
  }
}

export const ui = {
  notify: (message: string, level = "info"): void =>
    notify(message, level === "warning" || level === "error" ? level : "info"),
  async select(title: string, options: string[], settings?: ExtensionUIDialogOptions): Promise<string | undefined> {
    const shown = options.map(plain);
    const chosen = await dialog("ui.select", { title: plain(title), options: shown }, settings);
    return chosen === undefined ? undefined : options[shown.indexOf(chosen)];
  },
  input: (title: string, placeholder?: string, settings?: ExtensionUIDialogOptions) =>
    dialog("ui.input", { title: plain(title), placeholder }, settings),
  editor: (title: string, prefill?: string) => dialog("ui.editor", { title: plain(title), prefill }),
  confirm: async (title: string, message?: string, settings?: ExtensionUIDialogOptions): Promise<boolean> =>
    (await dialog("ui.confirm", { title: plain(title), message: toPlain(message) ?? "" }, settings)) ?? false,
  custom: (...args: Parameters<typeof custom>): Promise<unknown> => custom(...args),

  setStatus: (key: string, text?: string): void => void request("ui.status", { key, text: toPlain(text) }),
  setTitle: (title: string): void => void request("ui.title", { title }),
  setWorkingMessage: (message?: string): void => void request("ui.working", { message: toPlain(message) }),
  setWidget: (key: string, content: WidgetContent, options?: { placement?: Placement }): void =>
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
  getAllThemes: (): object[] => getAllThemes(),
  getTheme: (name: string): unknown => getTheme(name),
  setTheme: (...args: Parameters<typeof setTheme>): object => setTheme(...args),
  getToolsExpanded: (): boolean => request("ui.expand_tools", {}),
  setToolsExpanded: (expanded: boolean): void => void request("ui.expand_tools", { expanded }),
  setHiddenThinkingLabel: (label?: string): void => void request("ui.thinking_label", { label: toPlain(label) }),
  setWorkingIndicator: (options?: WorkingIndicatorOptions): void =>
    void request("ui.spinner", {
      frames: options?.frames,
      intervalMs: options?.intervalMs && Math.round(options.intervalMs),
    }),
  setWorkingVisible: (visible: boolean): void => inTerminal(() => request("ui.show_working", { visible })),

  getEditorComponent: (): EditorFactory | undefined => getEditorComponent(),
  setEditorComponent: (factory?: EditorFactory): void => inTerminal(() => setEditorComponent(factory)),
  addAutocompleteProvider: (...args: Parameters<typeof addAutocompleteProvider>): void =>
    inTerminal(() => addAutocompleteProvider(...args)),
} satisfies Record<keyof ExtensionUIContext, unknown>;

// What the front end is, and the theme and key bindings that components are drawn with.

import { Theme } from "@earendil-works/pi-coding-agent";
import { KeybindingsManager, setKeybindings, TUI_KEYBINDINGS } from "@earendil-works/pi-tui";
import chalk from "chalk";
import { native } from "#boot";
import { request } from "../host.js";

interface Screen {
  mode: "tui" | "rpc" | "json" | "print";
  hasUI: boolean;
  width: number;
  height: number;
}

type ThemeFile = { name: string; colors: Record<string, string | number>; vars?: Record<string, string | number> };

const THEMES = "#library/@earendil-works/pi-coding-agent/dist/modes/interactive/theme";

/** The agent's own keys that components test for, or name in hints. */
const APP_KEYS = {
  "app.interrupt": { defaultKeys: "escape" },
  "app.clear": { defaultKeys: "ctrl+c" },
  "app.exit": { defaultKeys: "ctrl+d" },
  "app.editor.external": { defaultKeys: "ctrl+g" },
  "app.tools.expand": { defaultKeys: "ctrl+o" },
  "app.thinking.toggle": { defaultKeys: "ctrl+t" },
  "app.message.followUp": { defaultKeys: "alt+enter" },
} as const;

export function screen(): Screen {
  return request("ui.info");
}

let bindings: KeybindingsManager | undefined;
let current: Theme | undefined;
let following: Theme | undefined;

/** Pi's default bindings. */
export function keybindings(): KeybindingsManager {
  if (!bindings) {
    bindings = new KeybindingsManager({ ...TUI_KEYBINDINGS, ...APP_KEYS });
    setKeybindings(bindings);
  }
  return bindings;
}

/** Pi's dark theme, which has every role. */
export const themeFile = (): ThemeFile => require(`${THEMES}/dark.json`);

/** Made from the colours directly: Pi's loader would first load a schema validator. */
function fromFile(chosen: ThemeFile): Theme {
  const usual = themeFile();
  const resolve = ({ colors, vars = {} }: ThemeFile): [string, unknown][] =>
    Object.entries(colors).map(([role, value]) => [role, vars[value] ?? value]);
  const colors = Object.fromEntries([...resolve(usual), ...resolve(chosen).filter(([role]) => role in usual.colors)]);
  return new Theme(colors as never, {} as never, "truecolor", { name: chosen.name });
}

export function themeNamed(name: string): Theme | undefined {
  const file = request("ui.theme", { name }) as ThemeFile | null;
  return file ? fromFile(file) : undefined;
}

export function forgetTheme(): void {
  current = undefined;
}

/** Components keep the theme that they were made with, so that is one object which follows the host's. */
export function theme(): Theme {
  if (!following) {
    // It would find no terminal, and leave out bold and italics.
    chalk.level = 3;
    keybindings();
    if (screen().mode === "tui") native.registerHook("theme_change", []);
    const inUse = (): Theme => (current ??= fromFile((request("ui.theme", {}) as ThemeFile | null) ?? themeFile()));
    following = new Proxy(Object.create(Theme.prototype) as Theme, { get: (_, name) => Reflect.get(inUse(), name) });
  }
  return following;
}

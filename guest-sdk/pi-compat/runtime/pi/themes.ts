// Choosing a theme.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { messageOf, request } from "../host.js";
import { forgetTheme, screen, themeFile, themeNamed } from "./screen.js";

const BASIC = /^(?:3|4|9|10)(\d)$/;

/** The colour in one of a theme's escape codes, as a theme file writes it. */
function colourOf(code: string): string | number {
  const [kind, depth, ...values] = code.slice(2, -1).split(";");
  if (depth === "2") return `#${values.map((value) => Number(value).toString(16).padStart(2, "0")).join("")}`;
  if (depth === "5") return Number(values[0]);
  const index = Number(BASIC.exec(kind)?.[1] ?? 9);
  return index > 7 ? "" : index + (Number(kind) >= 90 ? 8 : 0);
}

function fileOf(theme: Theme): object {
  const usual = themeFile().colors;
  const colour = (role: string): string | number => {
    try {
      return colourOf(role.endsWith("Bg") ? theme.getBgAnsi(role as never) : theme.getFgAnsi(role as never));
    } catch {
      return usual[role];
    }
  };
  return {
    name: theme.name ?? "custom",
    colors: Object.fromEntries(Object.keys(usual).map((role) => [role, colour(role)])),
  };
}

export function setTheme(theme: string | Theme): { success: boolean; error?: string } {
  if (screen().mode !== "tui") return { success: false, error: "There is no terminal to draw a theme in" };
  try {
    request("ui.set_theme", { theme: typeof theme === "string" ? theme : fileOf(theme) });
    forgetTheme();
    return { success: true };
  } catch (error) {
    return { success: false, error: messageOf(error) };
  }
}

export const getAllThemes = (): object[] => request("ui.themes").map((name) => ({ name, path: undefined }));
export const getTheme = (name: string): Theme | undefined => themeNamed(name);

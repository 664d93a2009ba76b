// Widgets, headers and footers.

import { request } from "../host.js";
import type { Placement } from "../interface.js";
import { readFileSync } from "../node/fs/files.js";
import { screen, theme } from "./screen.js";
import { type Drawn, Surface } from "./surface.js";

export type WidgetContent = string[] | ((tui: Surface, theme: unknown, footer: unknown) => Drawn) | undefined;

/** What a footer's factory gets. It sees neither other packages' statuses nor, without `read:.`, the branch. */
const footerData = {
  getGitBranch(): string | null {
    try {
      return /^ref: refs\/heads\/(.+)/.exec(String(readFileSync(".git/HEAD", "utf8")))?.[1] ?? "detached";
    } catch {
      return null;
    }
  },
  getExtensionStatuses: (): Map<string, string> => new Map(),
  getAvailableProviderCount: (): number => new Set(request("model.list").map(({ provider }) => provider)).size,
  /** Every widget is redrawn now and then anyway. */
  onBranchChange: (): (() => void) => () => {},
};

const widgets = new Map<string, { surface: Surface; timer: NodeJS.Timeout }>();
/** Pi redraws a widget with every frame of its own, and widgets rely on that to stay current. */
const REDRAW = 500;

export function setWidget(key: string, content: WidgetContent, placement?: Placement): void {
  clearInterval(widgets.get(key)?.timer);
  widgets.get(key)?.surface.close();
  widgets.delete(key);
  if (typeof content !== "function") {
    request("ui.widget", { key, lines: content, placement });
    return;
  }
  if (screen().mode !== "tui") return;

  let shown: string | undefined;
  const surface: Surface = new Surface((component) => {
    const { width, height } = screen();
    Object.assign(surface.terminal, { columns: width, rows: height });
    const lines = surface.linesOf(component, width);
    if (shown !== lines.join("\n")) request("ui.widget", { key, lines, placement });
    shown = lines.join("\n");
  });
  surface.component = content(surface, theme(), footerData);
  surface.requestRender();
  widgets.set(key, { surface, timer: setInterval(() => surface.requestRender(), REDRAW) });
}

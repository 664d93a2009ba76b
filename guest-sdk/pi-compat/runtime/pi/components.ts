// pi-tui components, drawn here: the host gets lines and sends keys.

import type { OverlayOptions } from "@earendil-works/pi-tui";
import { type Component, isKeyRelease } from "@earendil-works/pi-tui";
import { Pending, request } from "../host.js";
import type { Placement } from "../interface.js";
import { lackingFunction } from "../lacking.js";
import { readFileSync } from "../node/fs/files.js";
import { keybindings, screen, theme } from "./screen.js";

type Drawn = Component & { dispose?(): void; focused?: boolean };
type Factory<Result> = (tui: Surface, theme: unknown, ...rest: unknown[]) => Result;
type CustomOptions = {
  overlay?: boolean;
  overlayOptions?: OverlayOptions | (() => OverlayOptions);
  onHandle?(handle: object): void;
};
export type WidgetContent = string[] | Factory<Drawn> | undefined;

/** The shortest time between two frames. */
const FRAME = 16;

/** Stands in for pi-tui's `TUI`, for one component. */
class Surface {
  readonly terminal = { columns: screen().width, rows: screen().height, kittyProtocolActive: false };
  readonly showOverlay = lackingFunction("tui.showOverlay");
  /** Only the host hands the terminal to a program. */
  readonly stop = lackingFunction("tui.stop");
  component: Drawn | undefined;
  focus: Drawn | undefined;
  #timer: NodeJS.Timeout | undefined;
  #drawnAt = -FRAME;

  constructor(readonly show: (component: Drawn, columns: number) => void) {}

  requestRender(): void {
    this.#timer ??= setTimeout(
      () => {
        this.#timer = undefined;
        this.#drawnAt = performance.now();
        if (this.component) this.show(this.component, this.terminal.columns);
      },
      this.#drawnAt + FRAME - performance.now(),
    );
  }

  setFocus(component: Drawn | null): void {
    if (this.focus && "focused" in this.focus) this.focus.focused = false;
    this.focus = component ?? undefined;
    if (component && "focused" in component) component.focused = true;
  }

  getShowHardwareCursor(): boolean {
    return false;
  }

  close(): void {
    const { component } = this;
    this.component = undefined;
    component?.dispose?.();
  }
}

/** The columns that an overlay asks for, of those there are. */
function overlayWidth(options: CustomOptions, columns: number): number {
  const { width = columns, minWidth = 1 } =
    (typeof options.overlayOptions === "function" ? options.overlayOptions() : options.overlayOptions) ?? {};
  const wanted = typeof width === "number" ? width : Math.floor((columns * Number.parseFloat(width)) / 100);
  return Math.min(columns, Math.max(wanted, minWidth));
}

/** `ui.custom`. It gives `undefined` where there is no terminal, or if the user dismisses it. */
export async function custom(factory: Factory<Drawn | Promise<Drawn>>, options: CustomOptions = {}): Promise<unknown> {
  if (screen().mode !== "tui") return undefined;
  const { promise: finished, resolve: done } = Promise.withResolvers();
  let hidden = false;
  let pending: Pending<"ui.custom"> | undefined;
  const surface = new Surface((component, columns) =>
    pending?.send({ lines: hidden ? [] : [...component.render(overlayWidth(options, columns))] }),
  );
  try {
    surface.component = await factory(surface, theme(), keybindings(), done);
    surface.setFocus(surface.component);
    pending = new Pending("ui.custom", { overlay: options.overlay === true }, ({ type, data = "", width, height }) => {
      if (type === "resize") Object.assign(surface.terminal, { columns: width, rows: height });
      else if (!isKeyRelease(data)) surface.focus?.handleInput?.(data);
      surface.requestRender();
    });
    const setHidden = (value: boolean): void => {
      hidden = value;
      surface.requestRender();
    };
    // A dialog keeps the keys for as long as it is open.
    options.onHandle?.({
      hide: () => done(undefined),
      setHidden,
      isHidden: () => hidden,
      isFocused: () => true,
      focus(): void {},
      unfocus(): void {},
    });
    return (await Promise.race([finished.then((value) => ({ value })), pending.result]))?.value;
  } finally {
    pending?.cancel();
    surface.close();
  }
}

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
  const surface = new Surface((component) => {
    const { width, height } = screen();
    Object.assign(surface.terminal, { columns: width, rows: height });
    const lines = component.render(width);
    if (shown !== lines.join("\n")) request("ui.widget", { key, lines: [...lines], placement });
    shown = lines.join("\n");
  });
  surface.component = content(surface, theme(), footerData);
  surface.requestRender();
  widgets.set(key, { surface, timer: setInterval(() => surface.requestRender(), REDRAW) });
}

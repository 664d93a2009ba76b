// Stands in for pi-tui's `TUI`. Focus, timing and layout are the library's; the host gets lines and sends keys.

import type { Component, OverlayHandle, OverlayOptions } from "@earendil-works/pi-tui";
import { CURSOR_MARKER, TuiBase } from "#library/@earendil-works/pi-tui/dist/tui.js";
import { request } from "../host.js";
import { terminalLoan } from "../node/programs.js";
import { floats } from "./floats.js";
import { screen } from "./screen.js";

export type Drawn = Component & { dispose?(): void };

function terminal(): object {
  const { width, height } = screen();
  const idle = ["write", "moveBy", "hideCursor", "showCursor", "clearLine", "clearFromCursor", "clearScreen"];
  return {
    ...Object.fromEntries([...idle, "setProgress", "setProgramStatus"].map((name) => [name, (): void => {}])),
    columns: width,
    rows: height,
    kittyProtocolActive: false,
    setTitle: (title: string): void => void request("ui.title", { title }),
  };
}

/** A part of the screen that the host has lent. */
export abstract class Area extends TuiBase {
  readonly mode = "regular";

  constructor() {
    super(terminal() as never, false);
  }

  /** After `stop`, a program that inherits the standard streams gets the user's terminal. */
  override stop(): void {
    terminalLoan.isWanted = true;
  }

  override start(): void {
    terminalLoan.isWanted = false;
  }

  override queryTerminalColors(): Promise<never> {
    return Promise.resolve({} as never);
  }

  take({ type, data = "", width, height }: { type: string; data?: string; width?: number; height?: number }): void {
    if (type === "resize") Object.assign(this.terminal, { columns: width, rows: height });
    else Reflect.get(this, "handleTerminalInput").call(this, data);
    this.requestRender();
  }

  linesOf(component: Component, width: number): string[] {
    return this.resolveFakeCursors(component.render(width).map((line) => line.replace(CURSOR_MARKER, "")));
  }
}

/** The area of one dialog, widget or editor. Overlays are the whole package's. */
export class Surface extends Area {
  component: Drawn | undefined;

  constructor(readonly show: (component: Drawn, columns: number) => void) {
    super();
  }

  protected override doRender(): void {
    if (this.component) this.show(this.component, this.terminal.columns);
  }

  override showOverlay(component: Component, options?: OverlayOptions): OverlayHandle {
    return floats().showOverlay(component, options);
  }

  override hideOverlay(): void {
    floats().hideOverlay();
  }

  override hasOverlay(): boolean {
    return floats().hasOverlay();
  }

  override requestRender(force?: boolean): void {
    super.requestRender(force);
    if (floats().hasOverlayEntries) floats().requestRender(force);
  }

  close(): void {
    const { component } = this;
    this.component = undefined;
    component?.dispose?.();
  }
}

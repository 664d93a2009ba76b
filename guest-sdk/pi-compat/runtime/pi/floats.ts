// A package's overlays, which float over the screen in frames that the host draws.

import type { Component, OverlayBounds, OverlayHandle, OverlayOptions } from "@earendil-works/pi-tui";
import { Pending } from "../host.js";
import type { Layer } from "../interface.js";
import { reportUncaught } from "../loop.js";
import { Area } from "./surface.js";

type Entry = { component: Component; options?: OverlayOptions; focusOrder: number; bounds?: OverlayBounds };

/** What the library keeps to itself. */
interface Stack {
  overlayStack: Entry[];
  isOverlayVisible(entry: Entry): boolean;
  resolveOverlayLayout(
    options: OverlayOptions | undefined,
    height: number,
    columns: number,
    rows: number,
  ): { width: number; row: number; col: number; maxHeight?: number };
}

class Floats extends Area {
  /** Called when the user has closed them all. */
  readonly onDismissal = new Set<() => void>();
  #pending: Pending<"ui.float"> | undefined;

  override showOverlay(component: Component, options?: OverlayOptions): OverlayHandle {
    if (!this.#pending) this.#open();
    return super.showOverlay(component, options);
  }

  #open(): void {
    const pending = new Pending("ui.float", {}, (input) => this.take(input));
    this.#pending = pending;
    void pending.result.catch(reportUncaught).then(() => {
      if (this.#pending !== pending) return;
      this.#pending = undefined;
      while (this.hasOverlayEntries) this.hideOverlay();
      for (const listener of this.onDismissal) listener();
    });
  }

  #layer(entry: Entry): Layer {
    // The frame takes its share of the screen.
    const [columns, rows] = [this.terminal.columns - 4, this.terminal.rows - 2];
    const layout = (height: number) =>
      (this as unknown as Stack).resolveOverlayLayout(entry.options, height, columns, rows);
    const { width, maxHeight } = layout(0);
    const lines = this.linesOf(entry.component, width).slice(0, maxHeight);
    const { row, col } = layout(lines.length);
    entry.bounds = { row: row + 1, col: col + 2, width, height: lines.length };
    return { row: Math.max(row, 0), column: Math.max(col, 0), width: width + 4, lines };
  }

  protected override doRender(): void {
    if (!this.hasOverlayEntries) {
      this.#pending?.cancel();
      this.#pending = undefined;
      return;
    }
    const stack = this as unknown as Stack;
    const visible = stack.overlayStack.filter((entry) => stack.isOverlayVisible(entry));
    const layers = visible.sort((one, other) => one.focusOrder - other.focusOrder).map((entry) => this.#layer(entry));
    this.#pending?.send({ layers, hasFocus: this.getFocusedComponent() !== null });
  }
}

let shared: Floats | undefined;

export function floats(): Floats {
  shared ??= new Floats();
  return shared;
}

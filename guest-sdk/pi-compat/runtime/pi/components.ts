// `ui.custom`: a pi-tui component as a dialog or an overlay.

import type { OverlayOptions } from "@earendil-works/pi-tui";
import { holds, Pending } from "../host.js";
import { floats } from "./floats.js";
import { keybindings, screen, theme } from "./screen.js";
import { type Area, type Drawn, Surface } from "./surface.js";

type Factory = (tui: Area, theme: unknown, keys: unknown, done: (value: unknown) => void) => Drawn | Promise<Drawn>;
type CustomOptions = {
  overlay?: boolean;
  overlayOptions?: OverlayOptions | (() => OverlayOptions);
  onHandle?(handle: object): void;
};

const layoutOf = ({ overlayOptions }: CustomOptions): OverlayOptions | undefined =>
  typeof overlayOptions === "function" ? overlayOptions() : overlayOptions;

/** The columns that an overlay asks for, of those there are. */
function overlayWidth(options: CustomOptions, columns: number): number {
  const { width = columns, minWidth = 1 } = layoutOf(options) ?? {};
  const wanted = typeof width === "number" ? width : Math.floor((columns * Number.parseFloat(width)) / 100);
  return Math.min(columns, Math.max(wanted, minWidth));
}

class Outcome {
  readonly #resolvers = Promise.withResolvers<unknown>();
  readonly value = this.#resolvers.promise;
  isKnown = false;

  readonly done = (value?: unknown): void => {
    this.isKnown = true;
    this.#resolvers.resolve(value);
  };
}

async function overlay(factory: Factory, options: CustomOptions): Promise<unknown> {
  const outcome = new Outcome();
  const component = await factory(floats(), theme(), keybindings(), outcome.done);
  const layout = layoutOf(options) ?? { width: Reflect.get(component, "width") };
  const handle = outcome.isKnown ? undefined : floats().showOverlay(component, layout);
  floats().onDismissal.add(outcome.done);
  try {
    if (handle) options.onHandle?.(handle);
    return await outcome.value;
  } finally {
    floats().onDismissal.delete(outcome.done);
    handle?.hide();
    component.dispose?.();
  }
}

async function dialog(factory: Factory, options: CustomOptions): Promise<unknown> {
  const outcome = new Outcome();
  let hidden = false;
  let pending: Pending<"ui.custom"> | undefined;
  const surface: Surface = new Surface((component, columns) =>
    pending?.send({ lines: hidden ? [] : surface.linesOf(component, overlayWidth(options, columns)) }),
  );
  try {
    surface.component = await factory(surface, theme(), keybindings(), outcome.done);
    if (outcome.isKnown) return await outcome.value;
    surface.setFocus(surface.component);
    pending = new Pending("ui.custom", { overlay: options.overlay === true }, (input) => surface.take(input));
    const setHidden = (value: boolean): void => {
      hidden = value;
      surface.requestRender();
    };
    // A dialog keeps the keys for as long as it is open.
    options.onHandle?.({
      hide: () => outcome.done(),
      setHidden,
      isHidden: () => hidden,
      isFocused: () => true,
      focus(): void {},
      unfocus(): void {},
      getBounds: () => undefined,
    });
    return (await Promise.race([outcome.value.then((value) => ({ value })), pending.result]))?.value;
  } finally {
    pending?.cancel();
    surface.close();
  }
}

/** It gives `undefined` where there is no terminal, or if the user dismisses it. Without `terminal`, an overlay is a dialog. */
export async function custom(factory: Factory, options: CustomOptions = {}): Promise<unknown> {
  if (screen().mode !== "tui") return undefined;
  return options.overlay && holds("terminal") ? overlay(factory, options) : dialog(factory, options);
}

// A list that is steered from the field above or below it.

import { type KeyboardEvent, type ReactNode, useEffect } from "react";
import type { Item } from "../protocol.d.ts";

/** The rest are reached by moving on, or by typing. */
const MOST_DRAWN = 200;

interface Props {
  id: string;
  label: string;
  items: Item[];
  active: number;
  onChoose: (index: number) => void;
}

export function Options({ id, label, items, active, onChoose }: Props): ReactNode {
  useEffect(() => {
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [id, active]);
  const first = Math.max(0, active - MOST_DRAWN / 2);
  const drawn = items.slice(first, first + MOST_DRAWN).map((item, offset) => ({ item, index: first + offset }));
  return (
    <div className="options" id={id} role="listbox" aria-label={label} tabIndex={0}>
      {drawn.map(({ item, index }) => (
        // biome-ignore lint/a11y: the field has the focus and takes the keys
        <div
          key={index}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onChoose(index)}
        >
          <span>{item.label}</span> <small>{item.detail}</small>
        </div>
      ))}
    </div>
  );
}

/** Where an arrow key leads in a list, if it is one. */
export function moved(event: KeyboardEvent, active: number, length: number): number | undefined {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step === undefined || length === 0) return undefined;
  event.preventDefault();
  return (active + step + length) % length;
}

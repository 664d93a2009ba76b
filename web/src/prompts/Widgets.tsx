import type { ReactNode } from "react";
import type { Placement } from "../protocol.d.ts";
import { placeOf, useStore } from "../store.ts";
import { Ansi } from "../text/Ansi.tsx";

/** The blocks of lines that packages keep on the screen. */
export function Widgets({ placements }: { placements: Placement[] }): ReactNode {
  const all = useStore((state) => state.decorations).filter((one) => one.kind === "widget");
  const widgets = all.filter(({ lines, placement }) => lines && placements.includes(placement));
  if (widgets.length === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div className="widgets" tabIndex={0}>
      {widgets.map((widget) => (
        <div key={placeOf(widget)} className="widget">
          <span className="tag">{widget.package}</span>
          <pre>
            <Ansi text={widget.lines?.join("\n") ?? ""} />
          </pre>
        </div>
      ))}
    </div>
  );
}

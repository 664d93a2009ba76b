import { Fragment, type ReactNode } from "react";
import { change, useStore } from "../store.ts";
import { Dialog } from "../ui/Dialog.tsx";

const KEYS = [
  ["Enter", "Send, or steer the agent while it works"],
  ["Alt+Enter", "Leave a follow-up"],
  ["Shift+Enter", "Start a new line"],
  ["Escape", "Stop the agent, decline a question, or close"],
  ["Tab", "Take a completion"],
  ["Up", "Bring back your last line, in an empty editor"],
  ["Alt+Shift+1 to 5", "Go to a screen"],
];

/** A command's table, or the list of keys. */
export function Sheet(): ReactNode {
  const sheet = useStore((state) => state.sheet);
  if (!sheet) return null;
  const { title, facts } = sheet.kind === "facts" ? sheet : { title: "Keys", facts: KEYS };
  return (
    <Dialog title={title} onClose={() => change(() => ({ sheet: null }))}>
      <dl>
        {facts.map(([name, value]) => (
          <Fragment key={String(name)}>
            <dt>{String(name)}</dt>
            <dd>{String(value)}</dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}

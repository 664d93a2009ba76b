import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";

interface Props {
  title: string;
  onClose: () => void;
  isWide?: boolean;
  /** The buttons at its foot. */
  actions?: ReactNode;
  children: ReactNode;
}

/** A modal dialog. The focus starts on what has `data-first`, and never on a button that agrees. */
export function Dialog({ title, onClose, isWide, actions, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement as HTMLElement | null];
    element?.showModal();
    (element?.querySelector<HTMLElement>("[data-first]") ?? element?.querySelector<HTMLElement>(".body"))?.focus();
    return () => {
      element?.close();
      // A field that gets the focus back while the dialog is being removed has no caret, and takes no text.
      queueMicrotask(() => {
        if (document.activeElement !== opener) return;
        opener?.blur();
        opener?.focus();
      });
    };
  }, []);
  return (
    <dialog ref={dialog} className={isWide ? "large" : undefined} aria-labelledby={heading} onCancel={onClose}>
      <div className="head">
        <h2 id={heading}>{title}</h2>
        <button type="button" className="quiet icon" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div className="body" tabIndex={0}>
        {children}
      </div>
      {actions && <div className="actions">{actions}</div>}
    </dialog>
  );
}

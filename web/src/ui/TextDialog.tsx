import { type ReactNode, useId, useState } from "react";
import { Dialog } from "./Dialog.tsx";

interface Props {
  title: string;
  prefill: string;
  placeholder: string;
  isSecret?: boolean;
  onSave: (text: string) => void;
  onClose: () => void;
}

/** Asks for one line. */
export function TextDialog({ title, prefill, placeholder, isSecret, onSave, onClose }: Props): ReactNode {
  const [text, setText] = useState(prefill);
  const form = useId();
  const save = (
    <button type="submit" form={form} className="primary">
      Save
    </button>
  );
  return (
    <Dialog title={title} onClose={onClose} actions={save}>
      <form
        id={form}
        onSubmit={(event) => {
          event.preventDefault();
          onSave(text);
        }}
      >
        <input
          data-first
          type={isSecret ? "password" : "text"}
          autoComplete="off"
          aria-label={title}
          placeholder={placeholder}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </form>
    </Dialog>
  );
}

// The lists and fields of slash commands.

import { type KeyboardEvent, type ReactNode, useState } from "react";
import { act } from "../connection.ts";
import type { Answer, Question } from "../protocol.d.ts";
import { useStore } from "../store.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { matches } from "../ui/format.ts";
import { moved, Options } from "../ui/Options.tsx";
import { TextDialog } from "../ui/TextDialog.tsx";

export function CommandDialog(): ReactNode {
  const question = useStore(({ board, questions }) =>
    [...board.questions, ...questions].find(({ kind }) => kind === "choice" || kind === "field"),
  );
  if (!question) return null;
  const answer = (given: Answer): void => void act({ type: "answer", id: question.id, answer: given });
  if (question.kind === "choice") return <Chooser key={question.id} choice={question} answer={answer} />;
  if (question.kind !== "field") return null;
  return (
    <TextDialog key={question.id} {...question} onSave={(text) => answer({ text })} onClose={() => answer("no")} />
  );
}

interface Props {
  choice: Extract<Question, { kind: "choice" }>;
  answer: (given: Answer) => void;
}

function Chooser({ choice, answer }: Props): ReactNode {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(choice.selected);
  const items = choice.items.map((item, index) => ({ ...item, index })).filter(({ label }) => matches(query, label));
  const choose = (position: number): void => {
    const item = items[position];
    if (item) answer({ index: item.index });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    setActive(moved(event, active, items.length) ?? active);
    if (event.key !== "Enter") return;
    event.preventDefault();
    choose(active);
  };
  return (
    <Dialog title={choice.title} onClose={() => answer("no")}>
      {choice.message && <p className="plain">{choice.message}</p>}
      <input
        data-first
        role="combobox"
        aria-label="Filter"
        aria-expanded={items.length > 0}
        aria-controls="choices"
        aria-activedescendant={items[active] && `choices-${active}`}
        placeholder="Type to filter"
        value={query}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          setQuery(target.value);
          setActive(0);
        }}
      />
      {items.length > 0 ? (
        <Options id="choices" label={choice.title} items={items} active={active} onChoose={choose} />
      ) : (
        <p className="note">Nothing matches.</p>
      )}
    </Dialog>
  );
}

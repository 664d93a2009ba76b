import { ShieldQuestion } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { act } from "../connection.ts";
import type { Answer, Permission, Question } from "../protocol.d.ts";
import { useArmed } from "../ui/useArmed.ts";

const PERMISSIONS: Record<Permission, string> = {
  once: "Allow once",
  session: "Allow for this session",
  always: "Always allow",
  unconfined: "Run this command unconfined",
  no: "No",
};

type Asked = Exclude<Question, { kind: "choice" | "field" }>;

function buttonsOf(question: Asked, text: string): [string, Answer][] {
  switch (question.kind) {
    case "permission":
      return question.answers.map((permission) => [PERMISSIONS[permission], { permission }]);
    case "confirm":
      return [
        ["Yes", "yes"],
        ["No", "no"],
      ];
    case "select":
      return [...question.options.map((text): [string, Answer] => [text, { text }]), ["Cancel", "no"]];
    default:
      return [
        ["Submit", { text }],
        ["Cancel", "no"],
      ];
  }
}

/** A request for permission, or a package's dialog, which cannot be made to look like one. */
export function QuestionCard({ question, waiting }: { question: Asked; waiting: number }): ReactNode {
  const card = useRef<HTMLFormElement>(null);
  const heading = useId();
  const isArmed = useArmed();
  const [text, setText] = useState(question.kind === "editor" ? question.prefill : "");
  useEffect(() => {
    const [before, element] = [document.activeElement, card.current];
    // What the user is in the middle of typing must not go to a package.
    if (before?.matches("textarea, input") && (before as HTMLInputElement).value) return;
    (element?.querySelector<HTMLElement>("textarea, input") ?? element)?.focus();
    return () => {
      if (before instanceof HTMLElement && document.activeElement === document.body) before.focus();
    };
  }, []);
  const answer = (given: Answer): void => void act({ type: "answer", id: question.id, answer: given });
  const onSubmit = (event: FormEvent): void => {
    event.preventDefault();
    answer({ text });
  };
  return (
    <form
      ref={card}
      className={question.kind === "permission" ? "question permission" : "question"}
      aria-labelledby={heading}
      tabIndex={-1}
      onSubmit={onSubmit}
      onKeyDown={({ key }) => key === "Escape" && answer("no")}
    >
      <h2 id={heading}>
        {question.kind === "permission" ? (
          <>
            <ShieldQuestion /> Pinfold asks for your permission
          </>
        ) : (
          <>
            <span className="tag">{question.package}</span> <span>{question.title}</span>
          </>
        )}
        {waiting > 0 && <small>{waiting} more waiting</small>}
      </h2>
      {"message" in question && question.message && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <p className="plain message" tabIndex={0}>
          {question.message}
        </p>
      )}
      {question.kind === "input" && (
        <input
          aria-labelledby={heading}
          placeholder={question.placeholder}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      )}
      {question.kind === "editor" && (
        <textarea aria-labelledby={heading} rows={5} value={text} onChange={({ target }) => setText(target.value)} />
      )}
      <div className="actions">
        {buttonsOf(question, text).map(([label, given], index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two may be alike
          <button key={index} type="button" aria-disabled={!isArmed} onClick={() => isArmed && answer(given)}>
            {label}
          </button>
        ))}
      </div>
    </form>
  );
}

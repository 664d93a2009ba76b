// Notices and open questions, on whichever screen is shown.

import { CircleAlert, Info, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { act } from "../connection.ts";
import type { Level } from "../protocol.d.ts";
import { change, forget, useStore } from "../store.ts";
import { Linked } from "../text/Linked.tsx";
import { count } from "../ui/format.ts";
import { Spinner } from "../ui/states.tsx";
import { QuestionCard } from "./QuestionCard.tsx";

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert };

export function Dock(): ReactNode {
  const { notices, installing, review } = useStore((state) => state.board);
  const remarks = useStore((state) => state.remarks);
  const questions = useStore((state) => state.questions).filter((one) => one.kind !== "choice" && one.kind !== "field");
  // Pinfold's own come first, so that no package's dialog can keep one waiting.
  const question = questions.find(({ kind }) => kind === "permission") ?? questions[0];
  const dismissAll = (): void => {
    change(() => ({ remarks: [] }));
    void act({ type: "dismiss", ids: notices.map(({ id }) => id) });
  };
  return (
    <div className="dock column" aria-live="polite">
      {notices.length + remarks.length > 2 && (
        <button type="button" className="link" onClick={dismissAll}>
          Dismiss {count(notices.length + remarks.length, "notice")}
        </button>
      )}
      <div className="notices">
        <div>
          {notices.map(({ id, ...notice }) => (
            <Notice key={id} {...notice} onDismiss={() => act({ type: "dismiss", ids: [id] })} />
          ))}
          {remarks.map(({ id, ...remark }) => (
            <Notice key={`own-${id}`} package="pinfold" {...remark} onDismiss={() => forget(id)} />
          ))}
        </div>
      </div>
      {installing && !review && <Spinner>{installing}…</Spinner>}
      {question && <QuestionCard key={question.id} question={question} waiting={questions.length - 1} />}
    </div>
  );
}

function Notice(props: { package: string; level: Level; text: string; onDismiss: () => void }): ReactNode {
  const Icon = ICONS[props.level];
  return (
    <div className={`notice ${props.level}`}>
      <Icon />
      <p className="plain">
        {props.package !== "pinfold" && <span className="tag">{props.package}</span>}
        <Linked text={props.text} />
      </p>
      <button type="button" className="quiet icon" aria-label="Dismiss" onClick={props.onDismiss}>
        <X />
      </button>
    </div>
  );
}

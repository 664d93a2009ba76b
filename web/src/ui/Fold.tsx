import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

/** What the user has opened or closed, which outlasts a row's being scrolled out of sight. */
const chosen = new Map<string, boolean>();

interface Props {
  id: string;
  className?: string;
  summary: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}

export function Fold({ id, className = "", summary, startsOpen = false, children }: Props): ReactNode {
  const [choice, setChoice] = useState(chosen.get(id));
  const isOpen = choice ?? startsOpen;
  const toggle = (): void => {
    chosen.set(id, !isOpen);
    setChoice(!isOpen);
  };
  return (
    <div className={`fold ${className}`}>
      <button type="button" aria-expanded={isOpen} onClick={toggle}>
        <ChevronRight className="chevron" />
        {summary}
      </button>
      {isOpen && <div className="inside">{children}</div>}
    </div>
  );
}

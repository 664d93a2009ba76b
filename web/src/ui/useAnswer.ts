import { useEffect, useState } from "react";
import { call, type Given } from "../connection.ts";
import type { Call } from "../protocol.d.ts";
import { useStore } from "../store.ts";

interface Answer<T> {
  data?: T;
  error?: string;
}

/** What a call gives. It is made again after a lost connection, and whenever `revision` changes. */
export function useAnswer<C extends Call>(question: C, revision = ""): Answer<Given<C>> {
  const [answer, setAnswer] = useState<Answer<Given<C>> & { to?: string }>({});
  const isOpen = useStore((state) => state.link === "open");
  const text = JSON.stringify(question);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `revision` is there to ask again
  useEffect(() => {
    if (!isOpen) return;
    let isWanted = true;
    call<C>(JSON.parse(text)).then(
      (data) => isWanted && setAnswer({ data, to: text }),
      (error: Error) => isWanted && setAnswer({ error: error.message, to: text }),
    );
    return () => {
      isWanted = false;
    };
  }, [text, revision, isOpen]);
  return answer.to === text ? answer : {};
}

/** Changes when packages, grants, labels or sessions may have, as when a command ends in the background. */
export function useRevision(): string {
  return useStore(({ board, busy }) => `${board.revision} ${busy.length}`);
}

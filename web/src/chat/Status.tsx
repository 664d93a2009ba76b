// What surrounds the editor: the work under way, the model, and what has been spent.

import { Brain, ChevronDown } from "lucide-react";
import { memo, type ReactNode } from "react";
import { act, run } from "../connection.ts";
import { placeOf, useStore } from "../store.ts";
import { Ansi } from "../text/Ansi.tsx";
import { dollars, tokens } from "../ui/format.ts";
import { Spinner } from "../ui/states.tsx";

export const Activity = memo((): ReactNode => {
  const work = useStore(({ status, retrying, busy, decorations, questions }) => {
    if (status?.isCompacting) return "Summarising";
    if (questions.length > 0) return undefined;
    if (!status?.isRunning) return busy.at(-1);
    const set = decorations.find((one) => one.kind === "working");
    return retrying ?? (set?.text ? `[${set.package}] ${set.text}` : "Working");
  });
  const { steering, followUp } = useStore((state) => state.queued);
  const waiting = [...steering.map((text) => ["Steering", text]), ...followUp.map((text) => ["Follow-up", text])];
  return (
    <>
      {work && <Spinner>{work}…</Spinner>}
      {waiting.length > 0 && (
        <div className="queue">
          <ul aria-label="Waiting messages">
            {waiting.map(([queue, text], index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: two may be alike
              <li key={index}>
                <span className="tag">{queue}</span> {text}
              </li>
            ))}
          </ul>
          <button type="button" className="quiet" onClick={() => act({ type: "take_back" })}>
            Take back
          </button>
        </div>
      )}
    </>
  );
});

export const ModelButtons = memo((): ReactNode => {
  const model = useStore(({ status }) => status?.model);
  const thinking = useStore(({ status }) => status?.thinking);
  return (
    <>
      <button type="button" className="quiet model" onClick={() => run("/model")}>
        <span className="unseen">Model: </span>
        <span className="name">{model ?? "No model"}</span> <ChevronDown />
      </button>
      {thinking && (
        <button type="button" className="quiet" aria-label={`Thinking: ${thinking}`} onClick={() => run("/thinking")}>
          <Brain /> {thinking}
        </button>
      )}
    </>
  );
});

export const StatusLine = memo((): ReactNode => {
  const stats = useStore(({ status }) => status?.stats);
  const decorations = useStore((state) => state.decorations);
  if (!stats) return null;
  const { input, cacheRead, cacheWrite, output } = stats.tokens;
  const percent = stats.contextUsage?.percent;
  return (
    <div className="status-line">
      {decorations.map(
        (one) =>
          one.kind === "status" &&
          one.text !== null && (
            <span key={placeOf(one)}>
              <span className="tag">{one.package}</span> <Ansi text={one.text} />
            </span>
          ),
      )}
      <button type="button" className="link" onClick={() => run("/session")}>
        {tokens(input + cacheRead + cacheWrite)} in, {tokens(output)} out · {dollars(stats.cost)}
        {typeof percent === "number" && ` · ${Math.round(percent)}% of the context`}
      </button>
    </div>
  );
});

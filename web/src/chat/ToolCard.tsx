import { Check, CircleDashed, LoaderCircle, X } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import type { Json, ShellMessage, ToolCall, ToolResult } from "../shapes.d.ts";
import { useStore } from "../store.ts";
import { Ansi } from "../text/Ansi.tsx";
import { Code } from "../text/Code.tsx";
import { Diff, linesOf } from "../text/Diff.tsx";
import { Fold } from "../ui/Fold.tsx";
import { count, duration } from "../ui/format.ts";
import { Images, textOf } from "./parts.tsx";

const LINES_AT_FIRST = 14;
const MARKS = { waiting: CircleDashed, running: LoaderCircle, done: Check, failed: X };
/** The arguments that say what a built-in tool is working on. */
const SUBJECTS = new Map([
  ["bash", ["command"]],
  ["read", ["path", "offset", "limit"]],
  ["edit", ["path"]],
  ["write", ["path"]],
  ["ls", ["path"]],
  ["grep", ["pattern", "path"]],
  ["find", ["pattern", "path"]],
]);

const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

function subjectOf(name: string, given: Json): string {
  const values = SUBJECTS.get(name)?.map((key) => asText(given[key]));
  return (values ?? Object.entries(given).map(([key, value]) => `${key}: ${asText(value)}`)).join("  ").trim();
}

interface CardProps {
  id: string;
  name: string;
  subject: string;
  state: keyof typeof MARKS;
  note?: string;
  startsOpen: boolean;
  children: ReactNode;
}

function Card({ id, name, subject, state, note, startsOpen, children }: CardProps): ReactNode {
  const Mark = MARKS[state];
  const summary = (
    <>
      <strong>{name}</strong>
      <code>{subject}</code>
      <small>{note}</small>
      <Mark className={state === "running" ? "mark spin" : "mark"} />
      <span className="unseen">{state}</span>
    </>
  );
  return (
    <Fold id={id} className={`card ${state}`} summary={summary} startsOpen={startsOpen}>
      {children}
    </Fold>
  );
}

/** The first or last few lines, and a way to see the rest. */
function Clipped<T>(props: { lines: T[]; fromEnd?: boolean; draw: (lines: T[]) => ReactNode }): ReactNode {
  const { lines, fromEnd, draw } = props;
  const [isWhole, setWhole] = useState(false);
  const hidden = lines.length - LINES_AT_FIRST;
  if (hidden <= 0) return draw(lines);
  return (
    <>
      {draw(isWhole ? lines : fromEnd ? lines.slice(hidden) : lines.slice(0, LINES_AT_FIRST))}
      <button type="button" className="quiet more" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
        {isWhole ? "Show less" : `Show ${count(hidden, fromEnd ? "earlier line" : "more line")}`}
      </button>
    </>
  );
}

function Text({ text, language, fromEnd }: { text: string; language?: string; fromEnd?: boolean }): ReactNode {
  const draw = (lines: string[]): ReactNode =>
    language === undefined ? (
      <pre>
        <Ansi text={lines.join("\n")} />
      </pre>
    ) : (
      <Code code={lines.join("\n")} language={language} />
    );
  return text.trim() && <Clipped lines={text.trimEnd().split("\n")} fromEnd={fromEnd} draw={draw} />;
}

function Outcome({ call, result }: { call: ToolCall; result: ToolResult | undefined }): ReactNode {
  const { name, arguments: given } = call;
  const patch = name === "edit" && !result?.isError && result?.details?.patch;
  const changes = useMemo(() => typeof patch === "string" && linesOf(patch), [patch]);
  if (changes) return <Clipped lines={changes} draw={(lines) => <Diff lines={lines} />} />;
  const language = asText(given?.path).split(".").pop();
  const isFile = name === "read" && !result?.isError;
  return (
    <>
      {name === "write" && <Text text={asText(given?.content)} language={language} />}
      <Text text={textOf(result?.content ?? [])} language={isFile ? language : undefined} fromEnd={name === "bash"} />
      <Images content={result?.content ?? []} />
    </>
  );
}

export const ToolCard = memo(({ call, result }: { call: ToolCall; result?: ToolResult }): ReactNode => {
  const live = useStore((state) => (result ? undefined : state.calls.get(call.id)));
  const shown = result ?? live?.result;
  const state = live?.isRunning ? "running" : !shown ? "waiting" : shown.isError ? "failed" : "done";
  return (
    <Card
      id={call.id}
      name={call.name}
      subject={subjectOf(call.name, call.arguments ?? {})}
      state={state}
      note={shown?.durationMs ? duration(shown.durationMs) : undefined}
      startsOpen={state === "failed" || !["read", "ls", "grep", "find"].includes(call.name)}
    >
      <Outcome call={call} result={shown} />
    </Card>
  );
});

/** A command that the user ran. Without `ended`, it is still running. */
export function ShellCard(props: { id: string; command: string; output: string; ended?: ShellMessage }): ReactNode {
  const { id, command, output, ended } = props;
  const notes = [
    ended?.cancelled && "stopped",
    ended?.exitCode && `exit code ${ended.exitCode}`,
    ended?.excludeFromContext && "hidden from the model",
  ];
  const state = !ended ? "running" : ended.cancelled || ended.exitCode ? "failed" : "done";
  return (
    <Card id={id} name="you ran" subject={command} state={state} note={notes.filter(Boolean).join(" · ")} startsOpen>
      <Text text={output} fromEnd />
    </Card>
  );
}

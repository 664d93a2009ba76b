import { Brain, FoldVertical, GitMerge } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AssistantMessage, Message, Part, ToolResult } from "../shapes.d.ts";
import { useStore } from "../store.ts";
import { Markdown } from "../text/Markdown.tsx";
import { SentDialog } from "../timeline/SentDialog.tsx";
import { Fold } from "../ui/Fold.tsx";
import { dollars, tokens } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { Images, textOf } from "./parts.tsx";
import { ShellCard, ToolCard } from "./ToolCard.tsx";

/** A message, with the results of the calls that it makes. */
export interface Row {
  id: string;
  message: Message;
  results?: Map<string, ToolResult>;
}

export function MessageView({ id, message, results }: Row): ReactNode {
  switch (message.role) {
    case "user":
      return <Prompt id={id} content={message.content} />;
    case "assistant":
      return <Answer message={message} results={results} />;
    case "bashExecution":
      return <ShellCard id={id} command={message.command} output={message.output} ended={message} />;
    case "custom":
      return (
        <div className="aside">
          <span className="tag">{typeof message.package === "string" ? message.package : "a package"}</span>
          <Markdown text={textOf(message.content)} />
          <Images content={message.content} />
        </div>
      );
    case "compactionSummary":
    case "branchSummary": {
      const summary =
        message.role === "branchSummary" ? (
          <>
            <GitMerge /> A summary of the branch that was left
          </>
        ) : (
          <>
            <FoldVertical /> Compacted here, from {tokens(message.tokensBefore)} tokens
          </>
        );
      return (
        <Fold id={id} className="summary" summary={summary}>
          <Markdown text={message.summary} />
        </Fold>
      );
    }
    default:
      return null;
  }
}

function Prompt({ id, content }: { id: string; content: string | Part[] }): ReactNode {
  const text = textOf(content);
  const [, skill, body, rest] = text.match(/^<skill name="([^"]*)"[^>]*>(.*?)<\/skill>(.*)$/s) ?? [];
  return (
    <div className="prompt">
      <span className="unseen">You: </span>
      {skill !== undefined && (
        <Fold id={id} summary={`/skill:${skill}`}>
          <p className="plain">{body?.trim()}</p>
        </Fold>
      )}
      <p className="plain">{rest?.trim() ?? text}</p>
      <Images content={content} />
    </div>
  );
}

function Answer({ message, results }: { message: AssistantMessage; results: Row["results"] }): ReactNode {
  const { content, stopReason, timestamp } = message;
  const draw = (part: Part, index: number): ReactNode => {
    const key = `${timestamp}-${index}`;
    if (part.type === "text") return <Markdown key={key} text={part.text} />;
    if (part.type === "toolCall") return <ToolCard key={key} call={part} result={results?.get(part.id)} />;
    if (part.type !== "thinking") return null;
    const summary = (
      <>
        <Brain /> Thinking
      </>
    );
    return (
      <Fold key={key} id={key} className="thinking" summary={summary}>
        <Markdown text={part.redacted ? "The provider withheld this." : part.thinking} />
      </Fold>
    );
  };
  return (
    <div className="answer">
      {content.map(draw)}
      {stopReason === "error" && <Failure>{message.errorMessage ?? "The request failed"}</Failure>}
      {stopReason === "aborted" && <p className="note">Stopped</p>}
      {stopReason === "length" && <p className="note">The reply was cut off at the model's limit</p>}
      {stopReason === "stop" && <Bill message={message} />}
    </div>
  );
}

function Bill({ message: { model, usage, timestamp } }: { message: AssistantMessage }): ReactNode {
  const steps = useStore((state) => state.steps);
  const request = [...steps.values()].find(({ reply }) => reply === timestamp);
  const [isOpen, setOpen] = useState(false);
  const input = usage.input + usage.cacheRead + usage.cacheWrite;
  return (
    <div className="note bill">
      <span>
        {model} · {tokens(input)} in, {tokens(usage.output)} out
        {usage.cost.total > 0 && ` · ${dollars(usage.cost.total)}`}
      </span>
      {request && (
        <button type="button" className="link" onClick={() => setOpen(true)}>
          What was sent
        </button>
      )}
      {request && isOpen && <SentDialog step={request} onClose={() => setOpen(false)} />}
    </div>
  );
}

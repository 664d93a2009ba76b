// One request, as the model got it.

import { type ReactNode, useState } from "react";
import { Images } from "../chat/parts.tsx";
import type { Step } from "../protocol.d.ts";
import type { Message, Part } from "../shapes.d.ts";
import { Code } from "../text/Code.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Fold } from "../ui/Fold.tsx";
import { count } from "../ui/format.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { useAnswer } from "../ui/useAnswer.ts";

export function SentDialog({ step, onClose }: { step: Step; onClose: () => void }): ReactNode {
  const { data, error } = useAnswer({ type: "sent", step: step.id, skip: 0 });
  return (
    <Dialog title={`What was sent to ${step.title}`} onClose={onClose} isWide>
      <p className="note">
        A model remembers nothing. Each request holds its instructions, the tools that it may call, and the conversation
        so far.
      </p>
      {error && <Failure>{error}</Failure>}
      {!data && !error && <Spinner>Reading…</Spinner>}
      {data && (
        <>
          <Fold
            id="system"
            className="card"
            summary={<Heading name="System prompt" size={count(data.systemPrompt.length, "character")} />}
          >
            <pre>{data.systemPrompt}</pre>
          </Fold>
          <Fold id="tools" className="card" summary={<Heading name="Tools" size={count(data.tools.length, "tool")} />}>
            {data.tools.map(({ name, description, parameters }) => (
              <Fold key={name} id={`tool-${name}`} summary={<code>{name}</code>}>
                <pre>{description}</pre>
                <Code code={JSON.stringify(parameters, null, 2)} language="json" />
              </Fold>
            ))}
          </Fold>
          <h3>{count(data.earlier + data.messages.length, "message")}</h3>
          <Messages step={step.id} skip={0} messages={data.messages} earlier={data.earlier} />
        </>
      )}
    </Dialog>
  );
}

function Heading({ name, size }: { name: string; size: string }): ReactNode {
  return (
    <>
      <strong>{name}</strong> <small>{size}</small>
    </>
  );
}

function Messages(props: { step: number; skip: number; messages: Message[]; earlier: number }): ReactNode {
  const { step, skip, messages, earlier } = props;
  const [wantsEarlier, setWantsEarlier] = useState(false);
  return (
    <>
      {wantsEarlier && <Earlier step={step} skip={skip + messages.length} />}
      {earlier > 0 && !wantsEarlier && (
        <button type="button" onClick={() => setWantsEarlier(true)}>
          Show earlier messages
        </button>
      )}
      {messages.map((message, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a request never changes
        <div key={index} className="sent">
          <span className="tag">{message.role === "toolResult" ? `result of ${message.toolName}` : message.role}</span>
          <pre>{wordsOf(message)}</pre>
          {"content" in message && <Images content={message.content} />}
        </div>
      ))}
    </>
  );
}

function Earlier({ step, skip }: { step: number; skip: number }): ReactNode {
  const { data, error } = useAnswer({ type: "sent", step, skip });
  return data ? <Messages step={step} skip={skip} {...data} /> : error && <Failure>{error}</Failure>;
}

function wordsOf(message: Message): string {
  if ("summary" in message) return message.summary;
  if (message.role === "bashExecution") return `$ ${message.command}\n${message.output}`;
  const words = (part: Part): string | [] => {
    if (part.type === "toolCall") return `${part.name}(${JSON.stringify(part.arguments)})`;
    return part.type === "thinking" ? `(thinking) ${part.thinking}` : part.type === "text" ? part.text : [];
  };
  return typeof message.content === "string" ? message.content : message.content.flatMap(words).join("\n");
}

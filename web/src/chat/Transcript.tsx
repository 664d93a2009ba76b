import { ArrowDown, KeyRound, MessageSquare } from "lucide-react";
import {
  type MouseEvent,
  type ReactElement,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Virtualizer } from "virtua";
import { call, run } from "../connection.ts";
import type { Said } from "../protocol.d.ts";
import { change, remark, useStore } from "../store.ts";
import { Boundary, Empty } from "../ui/states.tsx";
import { MessageView, type Row } from "./MessageView.tsx";
import { ShellCard } from "./ToolCard.tsx";

/** How close to an end, in pixels, counts as being there. */
const NEAR_TOP = 600;
const NEAR_BOTTOM = 24;

/** Some servers use one id for a call in every turn, so a result goes to the latest reply. */
function rowsOf(messages: Said[]): Row[] {
  const rows: Row[] = [];
  let results: Row["results"];
  for (const { id, message } of messages) {
    if (message?.role === "toolResult") results?.set(message.toolCallId, message);
    else if (message?.role === "assistant") {
      results = new Map();
      rows.push({ id, message, results });
    } else if (message?.role !== "custom" || message.display) rows.push({ id, message });
  }
  return rows;
}

export function Transcript(): ReactNode {
  const epoch = useStore((state) => state.epoch);
  const isEmpty = useStore(({ messages, reply, board }) => messages.length === 0 && !reply && !board.shell);
  return isEmpty ? <Welcome /> : <Rows key={epoch} />;
}

function Rows(): ReactNode {
  const messages = useStore((state) => state.messages);
  const hasEarlier = useStore((state) => state.hasEarlier);
  const rows = useMemo(() => rowsOf(messages), [messages]);
  const scroller = useRef<HTMLElement>(null);
  const [follows, setFollows] = useState(true);
  const offset = useRef(0);
  // The list moves its own offset as it measures rows, which is no sign that the user has left the end.
  const hasMoved = useRef(false);
  const requested = useRef<string>(undefined);

  // Rows that come in at the top must not move what is being read.
  const first = messages[0]?.id;
  const drawnFirst = useRef(first);
  useLayoutEffect(() => {
    drawnFirst.current = first;
  });

  useEffect(() => {
    const element = scroller.current;
    if (!element || !follows) return;
    const observer = new ResizeObserver(() => {
      // A scroll by the user may not have been reported yet.
      const bottom = element.scrollHeight - element.clientHeight;
      if (element.scrollTop >= Math.min(offset.current, bottom) - NEAR_BOTTOM || !hasMoved.current)
        element.scrollTop = bottom;
    });
    for (const watched of [element, ...element.children]) observer.observe(watched);
    return () => observer.disconnect();
  }, [follows]);

  const isAtEnd = (): boolean => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    return scrollHeight - scrollTop - clientHeight < NEAR_BOTTOM;
  };
  // What the user unfolds must stay where it is.
  const onClick = ({ target }: MouseEvent): void => {
    if (!(target as Element).closest("[aria-expanded]")) return;
    setFollows(false);
    requestAnimationFrame(() => requestAnimationFrame(() => setFollows(isAtEnd())));
  };
  const onScroll = (): void => {
    const scrollTop = scroller.current?.scrollTop ?? 0;
    if (isAtEnd()) setFollows(true);
    else if (scrollTop < offset.current && hasMoved.current) setFollows(false);
    offset.current = scrollTop;
    if (scrollTop < NEAR_TOP && hasEarlier && first && requested.current !== first) {
      requested.current = first;
      void loadEarlier(first);
    }
  };
  const onMove = (): void => {
    hasMoved.current = true;
  };
  const lastPrompt = rows.findLast(({ message }) => message?.role === "user")?.id;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new prompt brings the end back into view
  useEffect(() => toEnd(), [lastPrompt]);
  function toEnd(): void {
    hasMoved.current = false;
    setFollows(true);
  }

  const draw = (row: Row): ReactElement => (
    <div key={row.id} className="row">
      <Boundary>
        <MessageView {...row} />
      </Boundary>
    </div>
  );
  return (
    <div className="screen">
      <section
        ref={scroller}
        className="scroller transcript"
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        onScroll={onScroll}
        onClick={onClick}
        onWheel={onMove}
        onPointerDown={onMove}
        onFocus={onMove}
        onKeyDown={onMove}
      >
        <Virtualizer data={rows} shift={first !== drawnFirst.current} bufferSize={400}>
          {draw}
        </Virtualizer>
        <Live />
      </section>
      {!follows && (
        <button type="button" className="icon latest" aria-label="Go to the latest message" onClick={toEnd}>
          <ArrowDown />
        </button>
      )}
    </div>
  );
}

async function loadEarlier(before: string): Promise<void> {
  try {
    const page = await call({ type: "earlier", before });
    change(({ messages }) =>
      messages[0]?.id === before ? { ...page, messages: [...page.messages, ...messages] } : {},
    );
  } catch (error) {
    remark("error", (error as Error).message);
  }
}

/** What is not yet in the conversation. */
function Live(): ReactNode {
  const reply = useStore(({ reply, messages }) => {
    // Its entry can come a moment before the news of its end.
    const last = reply && messages.findLast(({ message }) => message?.role === "assistant")?.message;
    return last?.role === "assistant" && last.timestamp === reply?.timestamp ? null : reply;
  });
  const command = useStore((state) => state.board.shell);
  const output = useStore((state) => state.shellOutput);
  return (
    <div className="row live">
      {reply && (
        <Boundary key={reply.timestamp}>
          <MessageView id="reply" message={reply} />
        </Boundary>
      )}
      {command && <ShellCard id="shell" command={command} output={output} />}
    </div>
  );
}

function Welcome(): ReactNode {
  const hasModel = useStore((state) => state.status?.model !== null);
  return (
    <div className="screen">
      {hasModel ? (
        <Empty Icon={MessageSquare} title="What shall we work on?">
          Type <kbd>/</kbd> for commands and skills, <kbd>@</kbd> for a file or <kbd>!</kbd> for a shell command. You
          can paste images too.
        </Empty>
      ) : (
        <Empty Icon={KeyRound} title="No model is set up">
          <p>
            Store a provider's key, or add a server to <code>models.json</code>.
          </p>
          <button type="button" className="primary" onClick={() => run("/login")}>
            Log in to a provider
          </button>
        </Empty>
      )}
    </div>
  );
}

import { History } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import { VList } from "virtua";
import { act } from "../connection.ts";
import type { Saved } from "../protocol.d.ts";
import { useStore } from "../store.ts";
import { ago, count, matches } from "../ui/format.ts";
import { Empty, Failure, Spinner } from "../ui/states.tsx";
import { useAnswer } from "../ui/useAnswer.ts";
import { show } from "../views.ts";

export function Sessions(): ReactNode {
  const [query, setQuery] = useState("");
  const [everywhere, setEverywhere] = useState(false);
  const current = useStore(({ status }) => status?.stats.sessionId);
  // Listing reads every file, so it is not done again at each turn.
  const { data, error } = useAnswer(
    { type: "sessions", everywhere },
    useStore(({ status }) => `${current} ${status?.name} ${status?.isRunning}`),
  );
  const found = data?.filter(
    ({ name, opening, workspace, id }) =>
      matches(query, `${name ?? ""} ${opening} ${everywhere ? workspace : ""}`) || id.startsWith(query),
  );
  const resume = async (path: string): Promise<void> => {
    if (await act({ type: "resume", path })) show("chat");
  };
  const draw = (session: Saved): ReactElement => (
    <div key={session.path} className="column">
      <button type="button" className="saved" onClick={() => resume(session.path)}>
        <strong>{session.name ?? (session.opening || "An empty session")}</strong>
        {session.id === current && <span className="tag good">Current</span>}
        {session.name && <span className="opening">{session.opening}</span>}
        <small>
          {ago(session.modified)} · {count(session.messages, "message")}
          {everywhere && ` · ${session.workspace}`}
        </small>
      </button>
    </div>
  );
  return (
    <div className="screen">
      <div className="toolbar column">
        <input
          type="search"
          aria-label="Find a session"
          placeholder="Find a session"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        <button type="button" className="chip" aria-pressed={everywhere} onClick={() => setEverywhere(!everywhere)}>
          Every folder
        </button>
      </div>
      {error ? (
        <Failure>{error}</Failure>
      ) : !found ? (
        <Spinner>Reading sessions…</Spinner>
      ) : found.length === 0 ? (
        <Empty Icon={History} title={query ? "No session matches" : "No sessions yet"}>
          {query ? "Names, first messages and ids are searched." : "A session is saved once something is said in it."}
        </Empty>
      ) : (
        <VList className="scroller" data={found}>
          {draw}
        </VList>
      )}
    </div>
  );
}

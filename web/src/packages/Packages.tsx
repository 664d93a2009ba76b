import { type FormEvent, type ReactNode, useState } from "react";
import { Failure, Spinner } from "../ui/states.tsx";
import { useAnswer, useRevision } from "../ui/useAnswer.ts";
import { Inspection, isSource, Results } from "./Finder.tsx";
import { HolderCard } from "./HolderCard.tsx";

export function Packages(): ReactNode {
  const { data, error } = useAnswer({ type: "packages" }, useRevision());
  const [typed, setTyped] = useState("");
  const [words, setWords] = useState<string>();
  const [inspected, setInspected] = useState<string>();
  const search = (event: FormEvent): void => {
    event.preventDefault();
    (isSource(typed.trim()) ? setInspected : setWords)(typed.trim());
  };
  const back = (): void => {
    setInspected(undefined);
    setWords(undefined);
    setTyped("");
  };
  return (
    <div className="screen">
      <form className="toolbar column" onSubmit={search}>
        <input
          type="search"
          aria-label="Search for a package, or give its source"
          placeholder="Search, or give a source"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <button type="submit">Search</button>
        {words !== undefined && (
          <button type="button" className="quiet" onClick={back}>
            Back to installed
          </button>
        )}
      </form>
      <div className="scroller">
        <div className="column stack">
          {words !== undefined ? (
            <Results words={words} onInspect={setInspected} />
          ) : error ? (
            <Failure>{error}</Failure>
          ) : !data ? (
            <Spinner>Reading packages…</Spinner>
          ) : (
            <>
              {data.every(({ kind }) => kind === "agent" || kind === "mcp") && (
                <p className="note">
                  No package is installed.{" "}
                  <button type="button" className="link" onClick={() => setWords("")}>
                    See those that come with Pinfold
                  </button>
                </p>
              )}
              {data.map((holder) => (
                <HolderCard key={`${holder.kind} ${holder.name} ${holder.source}`} holder={holder} />
              ))}
            </>
          )}
        </div>
      </div>
      {inspected && <Inspection source={inspected} onInstall={back} onClose={() => setInspected(undefined)} />}
    </div>
  );
}

// Searching for a package, and looking into one before it is installed.

import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { act } from "../connection.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Empty, Failure, Spinner } from "../ui/states.tsx";
import { useAnswer } from "../ui/useAnswer.ts";
import { Caution, Parts, Rights } from "./Contents.tsx";

/** Whether the words name one package, as `npm:name` or a path does. */
export function isSource(words: string): boolean {
  return /^([a-z+]+:\S|git@|[./~])/.test(words);
}

export function Results({ words, onInspect }: { words: string; onInspect: (source: string) => void }): ReactNode {
  const { data, error } = useAnswer({ type: "search", words });
  if (error) return <Failure>{error}</Failure>;
  if (!data) return <Spinner>Searching…</Spinner>;
  return (
    <>
      {data.problem && <Caution>{data.problem}</Caution>}
      {data.offers.length === 0 && (
        <Empty Icon={SearchX} title="No package matches">
          You can also give a source, such as <code>npm:name</code>, <code>git:host/repository</code> or a path.
        </Empty>
      )}
      {data.offers.map(({ source, version, description }) => (
        <div key={source} className="offer">
          <div>
            <strong>{source}</strong> <small>{version}</small>
            <p className="clamped note">{description}</p>
          </div>
          <button type="button" aria-label={`Inspect ${source}`} onClick={() => onInspect(source)}>
            Inspect
          </button>
        </div>
      ))}
    </>
  );
}

interface Props {
  source: string;
  /** None for one that is installed already. */
  onInstall?: () => void;
  onClose: () => void;
}

export function Inspection({ source, onInstall, onClose }: Props): ReactNode {
  const { data, error } = useAnswer({ type: "inspect", source });
  const install = (): void => {
    onInstall?.();
    void act({ type: "install", source });
  };
  const actions = data && onInstall && (
    <button type="button" className="primary" onClick={install}>
      {data.asks.length > 0 ? "Install…" : "Install"}
    </button>
  );
  return (
    <Dialog title={data?.name ?? source} onClose={onClose} actions={actions}>
      {error && <Failure>{error}</Failure>}
      {!data && !error && <Spinner>Fetching and checking it, with no grants…</Spinner>}
      {data && <Rights title="It asks to" rights={data.asks} />}
      {data?.asks.length === 0 && <p>It asks for no capabilities.</p>}
      {data && <Parts contents={data} />}
    </Dialog>
  );
}

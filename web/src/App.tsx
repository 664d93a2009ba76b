import { KeyRound, Power, Unplug } from "lucide-react";
import { type ComponentType, type ReactNode, useEffect } from "react";
import { Composer } from "./chat/Composer.tsx";
import { Transcript } from "./chat/Transcript.tsx";
import { Navigation } from "./Navigation.tsx";
import { Consent } from "./packages/Consent.tsx";
import { Packages } from "./packages/Packages.tsx";
import { CommandDialog } from "./prompts/CommandDialog.tsx";
import { Dock } from "./prompts/Dock.tsx";
import { Sheet } from "./prompts/Sheet.tsx";
import { Widgets } from "./prompts/Widgets.tsx";
import { Sessions } from "./sessions/Sessions.tsx";
import { Tree } from "./sessions/Tree.tsx";
import { useStore } from "./store.ts";
import { TopBar } from "./TopBar.tsx";
import { Timeline } from "./timeline/Timeline.tsx";
import { Boundary, Empty, Spinner } from "./ui/states.tsx";
import { useView, type View } from "./views.ts";

const SCREENS: Record<View, ComponentType> = {
  chat: Transcript,
  timeline: Timeline,
  tree: Tree,
  sessions: Sessions,
  packages: Packages,
};

export function App(): ReactNode {
  const link = useStore((state) => state.link);
  const hasSession = useStore((state) => state.status !== null);
  const view = useView();
  useTitle();
  if (link === "refused" || link === "ended" || !hasSession) return <Outside />;
  const Screen = SCREENS[view];
  return (
    <div className="app">
      <Navigation />
      <main>
        <TopBar />
        {link === "lost" && (
          <p className="banner" role="alert">
            <Unplug /> The connection to Pinfold was lost. Trying again…
          </p>
        )}
        {view === "chat" && <Widgets placements={["header"]} />}
        <Boundary key={view}>
          <Screen />
        </Boundary>
        <Dock />
        <Composer isShown={view === "chat"} />
      </main>
      <Sheet />
      <CommandDialog />
      <Consent />
    </div>
  );
}

/** The page while it has no session to show. */
function Outside(): ReactNode {
  const link = useStore((state) => state.link);
  return (
    <main className="outside">
      <h1>
        <img src="/icon.svg" alt="" /> Pinfold
      </h1>
      {link === "refused" ? (
        <Empty Icon={KeyRound} title="This page needs its token">
          Each run has a new one. Open the whole address that <code>pinfold web</code> printed.
        </Empty>
      ) : link === "ended" ? (
        <Empty Icon={Power} title="Pinfold has stopped">
          Run <code>pinfold web --continue</code> to go on from here.
        </Empty>
      ) : (
        <Spinner>{link === "lost" ? "Pinfold does not answer. Trying again…" : "Connecting…"}</Spinner>
      )}
    </main>
  );
}

function useTitle(): void {
  const title = useStore(({ status, questions, decorations }) => {
    const set = decorations.find((one) => one.kind === "title");
    const name = set ? `[${set.package}] ${set.text}` : (status?.name ?? status?.workspace);
    return `${questions.length > 0 ? "(?) " : ""}${name ? `${name} · ` : ""}Pinfold`;
  });
  useEffect(() => {
    document.title = title;
  }, [title]);
}

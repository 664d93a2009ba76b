import { Pencil, Plus, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import { run } from "./connection.ts";
import { SchemeButton } from "./Navigation.tsx";
import { useStore } from "./store.ts";
import { show } from "./views.ts";

export function TopBar(): ReactNode {
  const status = useStore((state) => state.status);
  return (
    <header className="top">
      <div className="place">
        <h1>{status?.name ?? "Unnamed session"}</h1>
        <span>{status?.workspace}</span>
      </div>
      <button
        type="button"
        className="quiet icon"
        aria-label="Name this session"
        title="Name this session"
        onClick={() => run("/name")}
      >
        <Pencil />
      </button>
      <span className="gap" />
      {status?.isConfined === false && (
        <span className="tag warning">
          <ShieldOff /> Unconfined
        </span>
      )}
      <SchemeButton />
      <button type="button" aria-label="New session" onClick={() => run("/new").then(() => show("chat"))}>
        <Plus /> <span className="wide">New session</span>
      </button>
    </header>
  );
}

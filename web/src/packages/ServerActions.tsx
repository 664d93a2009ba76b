// What can be done with an MCP server. The buttons run `/mcp`, as the user could.

import { type ReactNode, useState } from "react";
import { run } from "../connection.ts";
import type { Holder } from "../protocol.d.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { PartList } from "./Contents.tsx";

/** The action of `/mcp` that each state calls for. The others connect again. */
const NEXT: Record<string, [string, string]> = {
  "needs consent": ["approve", "Review…"],
  "needs sign-in": ["login", "Sign in…"],
  idle: ["reconnect", "Connect"],
  disabled: ["enable", "Enable"],
};

/** Its name in `mcp.json`. */
export const serverName = ({ name }: Holder): string => name.replace(/^mcp:/, "");

export function ServerActions({ holder }: { holder: Holder }): ReactNode {
  const [isInspected, setInspected] = useState(false);
  const actions = [NEXT[holder.state ?? ""] ?? ["reconnect", "Reconnect"]];
  if (holder.state !== "disabled") actions.push(["disable", "Disable"]);
  return (
    <>
      <button type="button" className="quiet" onClick={() => setInspected(true)}>
        Inspect
      </button>
      {actions.map(([action, label]) => (
        <button
          key={action}
          type="button"
          className="quiet"
          onClick={() => run(`/mcp ${action} ${serverName(holder)}`)}
        >
          {label}
        </button>
      ))}
      {isInspected && (
        <Dialog title={holder.name} onClose={() => setInspected(false)}>
          <p>
            <code>{holder.source}</code>
          </p>
          <PartList parts={holder.parts} />
          {holder.parts.length === 0 && <p className="note">It has listed no tools. It does so when it connects.</p>}
        </Dialog>
      )}
    </>
  );
}

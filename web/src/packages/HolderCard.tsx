// One package, MCP server or the agent: what it holds, beside what it has used.

import { type ReactNode, useState } from "react";
import { act } from "../connection.ts";
import type { Holder, Holding } from "../protocol.d.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { count } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { TextDialog } from "../ui/TextDialog.tsx";
import { Meaning } from "./Contents.tsx";
import { Inspection } from "./Finder.tsx";
import { GrantDialog } from "./GrantDialog.tsx";
import { ServerActions, serverName } from "./ServerActions.tsx";

const KINDS = { agent: "", user: "", project: "This project's", loose: "Not installed", mcp: "MCP server" };

export function HolderCard({ holder }: { holder: Holder }): ReactNode {
  const { name, kind, source, rights } = holder;
  const [open, setOpen] = useState<"inspect" | "remove" | "type" | { grant: string }>();
  const close = (): void => setOpen(undefined);
  const installed = (kind === "user" || kind === "project") && source;
  const remove = (): void => {
    close();
    if (installed) void act({ type: "remove", source: installed });
    else void act({ type: "remove_server", name: serverName(holder) });
  };
  return (
    <article className="holder" aria-label={name}>
      <div className="head">
        <h2>{name}</h2>
        <small>{holder.version}</small>
        {KINDS[kind] && <span className="tag">{KINDS[kind]}</span>}
        {holder.state && <span className={holder.state === "connected" ? "tag good" : "tag"}>{holder.state}</span>}
        <code>{source}</code>
      </div>
      <p className="note clamped">
        {kind === "agent"
          ? "The model's own tools. They work in this project by default, and need a grant for more."
          : holder.description}
      </p>
      {holder.problem && <Failure>{holder.problem}</Failure>}
      {rights.length > 0 ? (
        <table>
          <thead>
            <tr>
              <th>Capability</th>
              <th>Use</th>
              <th>Held</th>
            </tr>
          </thead>
          <tbody>
            {rights.map((one) => (
              <HoldingRow
                key={one.right.capability}
                holder={holder}
                holding={one}
                onGrant={() => setOpen({ grant: one.right.capability })}
              />
            ))}
          </tbody>
        </table>
      ) : (
        holder.canHold && <p className="note">It holds no grant, and has used none.</p>
      )}
      <div className="actions">
        {holder.canHold && (
          <button type="button" className="quiet" onClick={() => setOpen("type")}>
            Grant more…
          </button>
        )}
        {installed && (
          <>
            <button type="button" className="quiet" onClick={() => setOpen("inspect")}>
              Inspect
            </button>
            <button type="button" className="quiet" onClick={() => act({ type: "update", source: installed })}>
              Update
            </button>
          </>
        )}
        {kind === "mcp" && <ServerActions holder={holder} />}
        {(installed || kind === "mcp") && (
          <button type="button" className="quiet danger" onClick={() => setOpen("remove")}>
            Remove…
          </button>
        )}
      </div>
      {open === "inspect" && <Inspection source={name} onClose={close} />}
      {open === "type" && (
        <TextDialog
          title={`A capability for ${name}`}
          prefill=""
          placeholder="such as read:~/notes or net:example.com"
          onSave={(grant) => setOpen({ grant })}
          onClose={close}
        />
      )}
      {typeof open === "object" && <GrantDialog holder={name} capability={open.grant} onClose={close} />}
      {open === "remove" && (
        <Dialog
          title={`Remove ${name}?`}
          onClose={close}
          actions={
            <button type="button" className="danger" onClick={remove}>
              Remove
            </button>
          }
        >
          <p>Its grants go with it, and so does {installed ? "any protection that it gives" : "its private folder"}.</p>
        </Dialog>
      )}
    </article>
  );
}

function HoldingRow({
  holder,
  holding,
  onGrant,
}: {
  holder: Holder;
  holding: Holding;
  onGrant: () => void;
}): ReactNode {
  const { right, used, refused, latest, isGranted } = holding;
  const { capability } = right;
  return (
    <tr>
      <td>
        <Meaning right={right} />
      </td>
      <td>
        {used > 0 && <span className="tag good">Used {count(used, "time")}</span>}
        {refused > 0 && <span className="tag bad">Refused {count(refused, "time")}</span>}
        {used + refused === 0 && <span className="tag">None on record</span>}
        {latest.map((deed) => (
          <small key={deed}>{deed}</small>
        ))}
      </td>
      <td>
        {isGranted ? (
          <button
            type="button"
            aria-label={`Revoke ${capability}`}
            onClick={() => act({ type: "revoke", package: holder.name, capability })}
          >
            Revoke
          </button>
        ) : holding.isDefault ? (
          <small>By default</small>
        ) : (
          <button type="button" aria-label={`Grant ${capability}`} onClick={onGrant}>
            Grant…
          </button>
        )}
      </td>
    </tr>
  );
}

import { type ReactNode, useState } from "react";
import { act } from "../connection.ts";
import type { Place } from "../protocol.d.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Failure } from "../ui/states.tsx";
import { useAnswer } from "../ui/useAnswer.ts";
import { Rights } from "./Contents.tsx";

/** Says what a capability allows, and asks where it is to hold. */
export function GrantDialog(props: { holder: string; capability: string; onClose: () => void }): ReactNode {
  const { holder, capability, onClose } = props;
  const { data, error } = useAnswer({ type: "describe", capability });
  const [isBusy, setBusy] = useState(false);
  const grant = (place: Place): void => {
    setBusy(true);
    void act({ type: "grant", package: holder, capability, place }).then(onClose);
  };
  const actions = data && (
    <>
      <button type="button" disabled={isBusy} onClick={() => grant("everywhere")}>
        Everywhere
      </button>
      <button type="button" className="primary" disabled={isBusy} onClick={() => grant("workspace")}>
        In this workspace
      </button>
    </>
  );
  return (
    <Dialog title={`Grant this to ${holder}?`} onClose={onClose} actions={actions}>
      {error && <Failure>{error}</Failure>}
      {data && <Rights title="It may then" rights={data} />}
    </Dialog>
  );
}

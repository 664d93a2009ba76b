import { type ReactNode, useState } from "react";
import { act } from "../connection.ts";
import type { Review } from "../protocol.d.ts";
import { useStore } from "../store.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { useArmed } from "../ui/useArmed.ts";
import { Caution, Meaning, Parts, Rights } from "./Contents.tsx";

/** The installer's question, with a box for each capability. */
export function Consent(): ReactNode {
  const review = useStore((state) => state.board.review);
  return review && <Form key={review.id} review={review} />;
}

function Form({ review }: { review: Review }): ReactNode {
  const { id, pending, couldSend } = review;
  const [granted, setGranted] = useState(pending.filter((one) => one.isOrdinary).map((one) => one.capability));
  const isArmed = useArmed();
  const answer = (given: string[] | null): void => void act({ type: "consent", id, granted: given });
  const verb = review.isUpdate ? "Update" : "Install";
  const actions = (
    <>
      <button type="button" onClick={() => answer(null)}>
        Cancel
      </button>
      <button type="button" className="primary" aria-disabled={!isArmed} onClick={() => isArmed && answer(granted)}>
        {pending.length > 0 ? `${verb} with ${granted.length} of ${pending.length}` : verb}
      </button>
    </>
  );
  // The request comes first, so that nothing that the package wrote can push it out of sight.
  return (
    <Dialog title={`${verb} ${review.package.name}?`} onClose={() => answer(null)} actions={actions}>
      {review.codeChanged && <Caution>Its code has changed since you gave it grants.</Caution>}
      {couldSend.length > 0 && (
        <Caution>
          It could send out what it sees, since it asks for the network beside <code>{couldSend.join(" ")}</code>
        </Caution>
      )}
      {pending.length > 0 && (
        <fieldset>
          <legend>{review.isUpdate && !review.codeChanged ? "It asks for more than before" : "It asks to"}</legend>
          {pending.map((right) => (
            <label key={right.capability}>
              <input
                type="checkbox"
                checked={granted.includes(right.capability)}
                onChange={({ target }) => {
                  const others = granted.filter((one) => one !== right.capability);
                  setGranted(target.checked ? [...others, right.capability] : others);
                }}
              />
              <Meaning right={right} />
            </label>
          ))}
        </fieldset>
      )}
      <Rights title="It keeps" rights={review.kept} />
      <Rights title="It no longer asks for, and loses" rights={review.dropped} />
      <Parts contents={review.package} />
    </Dialog>
  );
}

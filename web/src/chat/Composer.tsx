import { ArrowUp, ImagePlus, Square, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { act } from "../connection.ts";
import { Widgets } from "../prompts/Widgets.tsx";
import { change, current, remark, useStore } from "../store.ts";
import { moved, Options } from "../ui/Options.tsx";
import { type Attachment, attach } from "./attachments.ts";
import { IMAGE_TYPES } from "./parts.tsx";
import { Activity, ModelButtons, StatusLine } from "./Status.tsx";
import { useCompletion } from "./useCompletion.ts";

const DRAFT = "draft";
const joined = (first: string, second: string): string => [first, second].filter(Boolean).join("\n\n");

/** What was said of the last line has been seen by the next. A warning stays until it is dismissed. */
function clearNews(): void {
  const ids = current().board.notices.flatMap(({ id, level }) => (level === "info" ? id : []));
  if (ids.length > 0) void act({ type: "dismiss", ids });
  change(() => ({ remarks: [] }));
}

/** It stays mounted on the other screens, so that a draft keeps its images. */
export function Composer({ isShown }: { isShown: boolean }): ReactNode {
  const editor = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(sessionStorage.getItem(DRAFT) ?? "");
  const [images, setImages] = useState<Attachment[]>([]);
  /** The text before the cursor, while the user is typing. */
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const menu = useCompletion(typed);
  const lastSent = useRef("");
  const isRunning = useStore(({ status }) => Boolean(status?.isRunning || status?.isCompacting));
  const canStop = useStore(({ board }) => board.shell !== null) || isRunning;
  const drafts = useStore((state) => state.drafts);

  useLayoutEffect(() => {
    if (isShown) editor.current?.focus();
  }, [isShown]);
  useEffect(() => {
    const keep = (): void => sessionStorage.setItem(DRAFT, editor.current?.value ?? "");
    addEventListener("pagehide", keep);
    return () => removeEventListener("pagehide", keep);
  }, []);
  useEffect(() => {
    if (drafts.length === 0) return;
    const cursor = editor.current?.selectionEnd;
    for (const { text: given, place } of drafts) {
      if (place === "whole") setText(given);
      else if (place === "before") setText((now) => joined(given, now));
      else setText((now) => now.slice(0, cursor) + given + now.slice(cursor));
    }
    change((state) => ({ drafts: state.drafts.slice(drafts.length) }));
  }, [drafts]);

  const isBlank = !text.trim() && images.length === 0;
  const send = async (followUp: boolean): Promise<void> => {
    if (isBlank) return;
    const line = text.trim();
    // A shell command takes no images, so they wait for the next message.
    const sent = line.startsWith("!") ? [] : images;
    lastSent.current = line;
    setText("");
    setTyped("");
    setImages(images.slice(sent.length));
    clearNews();
    const data = sent.map(({ url }) => url.slice(url.indexOf(",") + 1));
    if (await act({ type: "send", text: line, images: data, followUp })) return;
    setText((now) => joined(text, now));
    setImages((now) => [...sent, ...now]);
  };

  const complete = (index: number): void => {
    const [item, element] = [menu?.items[index], editor.current];
    if (!menu || !item || !element) return;
    const before = menu.completed(item);
    element.setRangeText(before, 0, typed.length, "end");
    setText(element.value);
    setTyped(before === typed ? "" : before);
    setActive(0);
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    const isEnter = event.key === "Enter" && !event.shiftKey;
    const item = menu?.items[active];
    // Enter sends a line that is whole already, and takes a suggestion only if it was moved to.
    const isWhole = item && (menu.completed(item).trim() === typed.trim() || (menu.isOptional && active === 0));
    const next = menu && moved(event, active, menu.items.length);
    if (next !== undefined) setActive(next);
    else if (item && ((event.key === "Tab" && !event.shiftKey) || (isEnter && !isWhole))) complete(active);
    else if (isEnter) void send(event.altKey);
    else if (event.key === "Escape" && menu) setTyped("");
    else if (event.key === "Escape" && canStop) void act({ type: "stop" });
    else if (event.key === "ArrowUp" && !text) setText(lastSent.current);
    else return;
    event.preventDefault();
  };

  const take = (files: FileList | null): void => {
    attach([...(files ?? [])], images).then(
      (added) => setImages((now) => [...now, ...added]),
      (error: Error) => remark("error", error.message),
    );
  };

  return (
    <div className="composer column" hidden={!isShown}>
      <Activity />
      <Widgets placements={["aboveEditor"]} />
      <div className="editor">
        {menu && (
          <Options id="completions" label="Completions" items={menu.items} active={active} onChoose={complete} />
        )}
        {images.length > 0 && (
          <div className="attachments">
            {images.map(({ id, name, url }) => (
              <button
                key={id}
                type="button"
                aria-label={`Remove ${name}`}
                onClick={() => setImages(images.filter((one) => one.id !== id))}
              >
                <img src={url} alt="" /> <X />
              </button>
            ))}
          </div>
        )}
        <textarea
          ref={editor}
          rows={2}
          value={text}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={menu && "completions"}
          aria-activedescendant={menu && `completions-${active}`}
          placeholder={isRunning ? "Steer the agent, or leave a follow-up" : "Ask for something"}
          onChange={({ target }) => {
            setText(target.value);
            setTyped(target.value.slice(0, target.selectionEnd));
            setActive(0);
          }}
          onSelect={({ currentTarget }) => currentTarget.selectionEnd !== typed.length && setTyped("")}
          onKeyDown={onKeyDown}
          onPaste={(event) => {
            // A spreadsheet's cells come as text and as a picture of it.
            if (event.clipboardData.getData("text/plain")) return;
            take(event.clipboardData.files);
          }}
          onDrop={(event) => {
            if (event.dataTransfer.files.length > 0) event.preventDefault();
            take(event.dataTransfer.files);
          }}
        />
        <div className="tools">
          <input
            ref={picker}
            type="file"
            accept={IMAGE_TYPES.join()}
            multiple
            hidden
            onChange={({ target }) => {
              take(target.files);
              target.value = "";
            }}
          />
          <button
            type="button"
            className="quiet icon"
            aria-label="Attach an image"
            onClick={() => picker.current?.click()}
          >
            <ImagePlus />
          </button>
          <ModelButtons />
          <span className="gap" />
          {isRunning && !isBlank && (
            <>
              <button type="button" title="Sent when the agent would stop" onClick={() => send(true)}>
                Follow up
              </button>
              <button
                type="button"
                className="primary"
                title="Sent before the model's next reply"
                onClick={() => send(false)}
              >
                Steer
              </button>
            </>
          )}
          {canStop && (
            <button type="button" className="icon" aria-label="Stop" title="Stop" onClick={() => act({ type: "stop" })}>
              <Square fill="currentColor" />
            </button>
          )}
          {!isRunning && (
            <button
              type="button"
              className="primary icon"
              aria-label="Send"
              disabled={isBlank}
              onClick={() => send(false)}
            >
              <ArrowUp />
            </button>
          )}
        </div>
      </div>
      <Widgets placements={["belowEditor", "footer"]} />
      <StatusLine />
    </div>
  );
}

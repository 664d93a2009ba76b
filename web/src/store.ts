// What the page knows, and how each of Pinfold's updates changes it.

import { useSyncExternalStore } from "react";
import type { Board, Decoration, Level, Output, Question, Queued, Said, Status, Step, Update } from "./protocol.d.ts";
import type { AssistantMessage, Part, StreamEvent, ToolResult } from "./shapes.d.ts";

export type Link = "connecting" | "open" | "lost" | "refused" | "ended";

/** Words for this tab alone. */
export interface Remark {
  id: number;
  level: Level;
  text: string;
}

export interface LiveCall {
  result: ToolResult;
  isRunning: boolean;
}

/** What a new connection is told afresh. */
const untold = {
  messages: [] as Said[],
  hasEarlier: false,
  reply: null as AssistantMessage | null,
  calls: new Map<string, LiveCall>(),
  shellOutput: "",
  retrying: null as string | null,
  queued: { steering: [], followUp: [] } as Queued,
  questions: [] as Question[],
  decorations: [] as Decoration[],
  steps: new Map<number, Step>(),
  busy: [] as string[],
};

const initial = {
  ...untold,
  link: "connecting" as Link,
  /** Goes up whenever the conversation is replaced. */
  epoch: 0,
  status: null as Status | null,
  board: { notices: [], questions: [], shell: null, installing: null, review: null, revision: 0 } as Board,
  remarks: [] as Remark[],
  /** A table that a command gave, or the list of keys. */
  sheet: null as Extract<Output, { kind: "facts" | "keys" }> | null,
  /** Text that waits to go into the editor. */
  drafts: [] as { text: string; place: "before" | "cursor" | "whole" }[],
};

export type State = typeof initial;

const MOST_STEPS = 20_000;
const MOST_REMARKS = 5;
const NEWS_LASTS_MS = 15_000;
const LONGEST_SHELL_OUTPUT = 100_000;
/** Pieces of a stream are drawn together, so that typing is not held up. */
const STREAM_PAUSE_MS = 40;

let state = initial;
let remarks = 0;
let pause: number | undefined;
const listeners = new Set<() => void>();

function draw(): void {
  window.clearTimeout(pause);
  pause = undefined;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useStore<T>(select: (state: State) => T): T {
  return useSyncExternalStore(subscribe, () => select(state));
}

export function current(): State {
  return state;
}

export function change(changes: (state: State) => Partial<State>): void {
  state = { ...state, ...changes(state) };
  draw();
}

function withRemark(level: Level, text: string): Partial<State> {
  const others = state.remarks.filter((one) => one.text !== text).slice(1 - MOST_REMARKS);
  const id = ++remarks;
  if (level === "info") setTimeout(() => forget(id), NEWS_LASTS_MS);
  return { remarks: [...others, { id, level, text }] };
}

export function forget(remark: number): void {
  change(({ remarks }) => ({ remarks: remarks.filter(({ id }) => id !== remark) }));
}

export function remark(level: Level, text: string): void {
  change(() => withRemark(level, text));
}

export function copy(text: string): void {
  navigator.clipboard.writeText(text).then(
    () => remark("info", "Copied"),
    () => remark("error", "The browser did not allow copying"),
  );
}

/** Takes one message of the socket. */
export function receive(updates: Update[], isFirst: boolean): void {
  if (isFirst) state = { ...state, ...untold, link: "open" };
  for (const update of updates) state = { ...state, ...changesOf(update) };
  const isStream = updates.every(({ type }) => type === "reply_step" || type === "shell_output" || type === "call");
  if (isStream) pause ??= window.setTimeout(draw, STREAM_PAUSE_MS);
  else draw();
}

function changesOf(update: Update): Partial<State> {
  switch (update.type) {
    case "conversation":
      return { ...update.page, epoch: state.epoch + 1 };
    case "appended":
      return { messages: [...state.messages, ...update.messages] };
    case "reply":
      return { reply: update.message?.role === "assistant" ? update.message : null };
    case "reply_step":
      return { reply: state.reply && { ...state.reply, content: stepped(state.reply.content, update.step) } };
    case "call":
      return { calls: new Map(state.calls).set(update.id, update) };
    case "turn_ended":
      return { calls: untold.calls };
    case "shell_output":
      return { shellOutput: (state.shellOutput + update.text).slice(-LONGEST_SHELL_OUTPUT) };
    case "retrying":
      return { retrying: update.cause };
    case "queued":
      return { queued: update.queued };
    case "asked":
      return { questions: [...state.questions, update.question] };
    case "settled":
      return { questions: state.questions.filter(({ id }) => id !== update.id) };
    case "decorated": {
      const known = state.decorations.findIndex((one) => placeOf(one) === placeOf(update.decoration));
      const { decorations } = state;
      return {
        decorations: known < 0 ? [...decorations, update.decoration] : decorations.with(known, update.decoration),
      };
    }
    case "editor_text":
      return { drafts: [...state.drafts, { text: update.text, place: update.insert ? "cursor" : "whole" }] };
    case "output":
      return shown(update.output);
    case "status":
      return { status: update.status };
    case "board":
      return { board: update.board, shellOutput: state.board.shell && !update.board.shell ? "" : state.shellOutput };
    case "steps": {
      const kept = [...state.steps].slice(-MOST_STEPS);
      return { steps: new Map([...kept, ...update.steps.map((step) => [step.id, step] as const)]) };
    }
    case "ended":
      return { link: "ended" };
    default:
      return {};
  }
}

/** A later decoration in the same place replaces it. */
export function placeOf(decoration: Decoration): string {
  return JSON.stringify("key" in decoration ? [decoration.kind, decoration.package, decoration.key] : decoration.kind);
}

function shown(output: Output): Partial<State> {
  switch (output.kind) {
    case "notice":
      return withRemark(output.level, output.text);
    case "busy": {
      const others = state.busy.filter((what) => what !== output.what);
      return { busy: output.is_over ? others : [...others, output.what] };
    }
    case "draft":
      return { drafts: [...state.drafts, { text: output.text, place: "before" }] };
    case "facts":
    case "keys":
      return { sheet: output };
    case "copy":
      copy(output.text);
      return {};
    default:
      return {};
  }
}

function stepped(parts: Part[], step: StreamEvent): Part[] {
  const part = parts[step.contentIndex];
  const put = (changed: Part): Part[] => (part ? parts.with(step.contentIndex, changed) : [...parts, changed]);
  switch (step.type) {
    case "text_start":
      return put({ type: "text", text: "" });
    case "thinking_start":
      return put({ type: "thinking", thinking: "" });
    case "text_delta":
      return part?.type === "text" ? put({ ...part, text: part.text + step.delta }) : parts;
    case "thinking_delta":
      return part?.type === "thinking" ? put({ ...part, thinking: part.thinking + step.delta }) : parts;
    case "text_end":
      return put({ type: "text", text: step.content });
    case "thinking_end":
      return put({ type: "thinking", thinking: step.content });
    case "toolcall_start":
      return put({ type: "toolCall", id: step.id, name: step.toolName, arguments: null });
    case "toolcall_end":
      return put(step.toolCall);
    default:
      return parts;
  }
}

// How a package's tool calls, results and messages look in the terminal.

import {
  type EntryRenderer,
  keyHint,
  keyText,
  type MarkdownTransformer,
  type MessageRenderer,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { native } from "#boot";
import { request } from "../host.js";
import { screen, theme } from "./screen.js";
import { tools } from "./tools.js";

type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;
type Resolver = (name: string, next: () => Renderers | undefined) => Renderers | undefined;
type View = { width: number; expanded: boolean };
type ToolView = View & {
  toolName: string;
  toolCallId: string;
  executionStarted?: boolean;
  args?: object;
  result?: { isError?: boolean };
  isPartial?: boolean;
};

const messageRenderers = new Map<string, MessageRenderer>();
const resolvers: Resolver[] = [];
const entryRenderers = new Map<string, EntryRenderer>();
const transformers: { transform: MarkdownTransformer; types?: readonly string[] }[] = [];

/** What a call's two renderers keep between frames. */
type Kept = { args: object; state: object; renderCall?: Component; renderResult?: Component };

const kept = new Map<string, Kept>();
/** More calls than a screen shows. One that was forgotten is drawn afresh. */
const MOST_KEPT = 200;

/** Tells the host which tools the package draws; a resolver may draw any that it is allowed to see. */
export function announceRenderers(): void {
  for (const [hook, method] of [
    ["render_tool_call", "renderCall"],
    ["render_tool_result", "renderResult"],
  ] as const) {
    const names = [...tools.values()].flatMap((tool) => (tool[method] ? [tool.name] : []));
    if (resolvers.length + names.length > 0) native.registerHook(hook, resolvers.length > 0 ? [] : names);
  }
}

export function registerToolRenderer(resolver: Resolver): void {
  resolvers.push(resolver);
  if (screen().mode === "tui") announceRenderers();
}

export function registerMessageRenderer(customType: string, renderer: MessageRenderer): void {
  messageRenderers.set(customType, renderer);
  native.registerHook("render_message", [...messageRenderers.keys()]);
}

function renderersOf(name: string, index = 0): Renderers | undefined {
  return index < resolvers.length ? resolvers[index](name, () => renderersOf(name, index + 1)) : tools.get(name);
}

function keptFor({ toolCallId, args }: ToolView): Kept {
  const found = kept.get(toolCallId) ?? { args: {}, state: {} };
  kept.delete(toolCallId);
  kept.set(toolCallId, Object.assign(found, args && { args }));
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value ?? "");
  return found;
}

function renderContext(view: ToolView, { args, state }: Kept, lastComponent?: Component): never {
  const { toolCallId, executionStarted = true, result, expanded, isPartial = false } = view;
  const progress = { executionStarted, argsComplete: true, isPartial, isError: result?.isError === true };
  const looks = { expanded, showImages: false, outputPad: 0, keyHint, keyText };
  const invalidate = (): void => void request("ui.redraw");
  return {
    args,
    toolCallId,
    state,
    lastComponent,
    cwd: native.workspaceFolder,
    invalidate,
    ...progress,
    ...looks,
  } as never;
}

export function renderToolCall(view: ToolView): readonly string[] | undefined {
  const call = keptFor(view);
  call.renderCall = renderersOf(view.toolName)?.renderCall?.(
    call.args,
    theme(),
    renderContext(view, call, call.renderCall),
  );
  return call.renderCall?.render(view.width);
}

export function renderToolResult(view: ToolView): readonly string[] | undefined {
  const [call, { expanded, isPartial = false }] = [keptFor(view), view];
  const context = renderContext(view, call, call.renderResult);
  call.renderResult = renderersOf(view.toolName)?.renderResult?.(
    view.result as never,
    { expanded, isPartial },
    theme(),
    context,
  );
  return call.renderResult?.render(view.width);
}

export function registerEntryRenderer(customType: string, renderer: EntryRenderer): void {
  entryRenderers.set(customType, renderer);
  native.registerHook("render_entry", [...entryRenderers.keys()]);
}

export function renderEntry({
  entry,
  expanded,
  width,
}: View & { entry: Parameters<EntryRenderer>[0] }): readonly string[] | undefined {
  return entryRenderers.get(entry.customType)?.(entry, { expanded, keyHint, keyText }, theme())?.render(width);
}

export function registerMarkdownTransformer(
  transform: MarkdownTransformer,
  options?: { messageTypes?: readonly string[] },
): void {
  transformers.push({ transform, types: options?.messageTypes });
  if (screen().mode === "tui") native.registerHook("transform_markdown", []);
}

export function transformMarkdown({
  markdown,
  ...context
}: { markdown: string } & Parameters<MarkdownTransformer>[1]): string {
  return transformers
    .filter(({ types }) => types?.includes(context.messageType) ?? true)
    .reduce((text, { transform }) => transform(text, context) ?? text, markdown);
}

export function renderMessage({
  message,
  expanded,
  width,
}: View & { message: Parameters<MessageRenderer>[0] }): readonly string[] | undefined {
  return messageRenderers
    .get(message.customType)?.(message, { expanded, outputPad: 1, keyHint, keyText }, theme())
    ?.render(width);
}

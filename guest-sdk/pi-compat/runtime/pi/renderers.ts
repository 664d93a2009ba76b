// How a package's tool calls, results and messages look in the terminal.

import { keyHint, keyText, type MessageRenderer, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { screen, theme } from "./screen.js";
import { tools } from "./tools.js";

type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;
type Resolver = (name: string, next: () => Renderers | undefined) => Renderers | undefined;
type View = { width: number; expanded: boolean };
type ToolView = View & { toolName: string; args?: object; result?: { isError?: boolean }; isPartial?: boolean };

const messageRenderers = new Map<string, MessageRenderer>();
const resolvers: Resolver[] = [];
/** A result's renderer reads the arguments of the call drawn before it. */
const lastArguments = new Map<string, object>();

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

function renderContext({ toolName: name, args, result, expanded, isPartial = false }: ToolView): never {
  if (args) lastArguments.set(name, args);
  const progress = { executionStarted: false, argsComplete: true, isPartial, isError: result?.isError === true };
  const looks = { expanded, showImages: false, outputPad: 0, keyHint, keyText };
  // The host keeps the lines and not the component, so there is nothing to invalidate or reuse.
  return {
    args: lastArguments.get(name) ?? {},
    toolCallId: "",
    state: {},
    cwd: native.workspaceFolder,
    invalidate(): void {},
    ...progress,
    ...looks,
  } as never;
}

export function renderToolCall(view: ToolView): readonly string[] | undefined {
  return renderersOf(view.toolName)
    ?.renderCall?.(view.args ?? {}, theme(), renderContext(view))
    .render(view.width);
}

export function renderToolResult(view: ToolView): readonly string[] | undefined {
  const { expanded, isPartial = false } = view;
  return renderersOf(view.toolName)
    ?.renderResult?.(view.result as never, { expanded, isPartial }, theme(), renderContext(view))
    .render(view.width);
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

// The host's calls, each answered by a promise of its own so that none waits for another.

import { type Call, native } from "#boot";
import { remember } from "../ahead.js";
import { messageOf, toJson, toText } from "../host.js";
import { release, watch } from "../loop.js";
import { accountStep } from "./accounts.js";
import { commands, shortcuts } from "./api.js";
import { deliver } from "./bus.js";
import { completeEditor } from "./completions.js";
import { commandContext, context } from "./context.js";
import { emit } from "./events.js";
import { runProvider } from "./providers.js";
import { renderEntry, renderMessage, renderToolCall, renderToolResult, transformMarkdown } from "./renderers.js";
import { forgetTheme } from "./screen.js";
import { gateCall, reviewResult, rewriteCall } from "./tool-hooks.js";
import { runTool } from "./tools.js";
import { terminalInput } from "./ui.js";

/** Gives the signal of a call, which is made only if someone asks for it. */
export type SignalSource = () => AbortSignal;

const open = new Map<number, AbortController | undefined>();

function handleEvent(name: string, payload: never, signal: SignalSource): unknown {
  switch (name) {
    case "render_tool_call":
      return renderToolCall(payload);
    case "render_tool_result":
      return renderToolResult(payload);
    case "render_message":
      return renderMessage(payload);
    case "render_entry":
      return renderEntry(payload);
    case "transform_markdown":
      return transformMarkdown(payload);
    case "complete_editor":
      return completeEditor(payload, signal);
    case "theme_change":
      return forgetTheme();
    case "package_event":
      return deliver(payload);
    case "provider_account":
      return accountStep(payload, signal);
    case "terminal_input":
      return terminalInput(payload);
    case "shortcut":
      // The user is not kept waiting for what a key has started.
      return void shortcuts.get((payload as { key: string }).key)?.handler(context());
    default:
      return emit(name, payload, signal);
  }
}

async function answer(call: Call, signal: SignalSource): Promise<unknown> {
  switch (call.kind) {
    case "tool":
      return runTool(call, signal);
    case "rewrite":
      return rewriteCall(call, signal);
    case "gate":
      return gateCall(call, signal);
    case "result":
      return reviewResult(call, signal);
    case "provider":
      return toJson(await runProvider(call, signal()));
    case "command":
      return void (await commands.get(call.name)?.handler(call.text, commandContext()));
    case "completion": {
      const items = (await commands.get(call.name)?.getArgumentCompletions?.(call.text)) ?? [];
      return items.map(({ value, label, description }) => ({ value: toText(value), label, description }));
    }
    case "event": {
      const result = await handleEvent(call.name, JSON.parse(call.text) as never, signal);
      return result == null ? undefined : toJson(result);
    }
  }
}

async function handle(call: Call): Promise<void> {
  let controller: AbortController | undefined;
  const signal = (): AbortSignal => {
    controller ??= new AbortController();
    if (open.has(call.id)) open.set(call.id, controller);
    return controller.signal;
  };
  open.set(call.id, undefined);
  try {
    // The host may end as soon as it has its answer.
    native.respond(call.id, call.kind, await answer(call, signal).finally(remember));
  } catch (error) {
    native.fail(call.id, messageOf(error));
  } finally {
    open.delete(call.id);
  }
}

/** Resolves when the host says to stop. */
export function serve(): Promise<void> {
  const inbox = native.openInbox();
  return new Promise((resolve) => {
    watch(inbox, () => {
      const message = native.receive();
      if (message?.kind === "shutdown") {
        release(inbox);
        resolve();
      } else if (message?.kind === "cancel") open.get(message.id)?.abort();
      else if (message) void handle(message);
    });
  });
}

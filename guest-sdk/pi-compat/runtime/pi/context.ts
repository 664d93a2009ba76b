// The `ctx` that handlers, tools and commands receive. Its fields ask the host when they are read.

import type {
  CompactOptions,
  ExtensionCommandContext,
  ExtensionContext,
  ExtensionToolContext,
} from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { ask, type ParametersOf, Pending, request } from "../host.js";
import type { Move } from "../interface.js";
import { reportUncaught } from "../loop.js";
import { api } from "./api.js";
import type { SignalSource } from "./calls.js";
import { on } from "./events.js";
import { modelRegistry } from "./models.js";
import { promptOptions } from "./prompt.js";
import { screen } from "./screen.js";
import { sessionInfo, sessionManager } from "./session.js";
import { allTools } from "./tools.js";
import { ui } from "./ui.js";

type Replacement = { withSession?(context: unknown): Promise<void>; setup?(session: unknown): Promise<void> };

/** The host only starts it; the outcome comes as an event. */
function compact({ customInstructions, onComplete, onError }: CompactOptions = {}): void {
  const finish = (report: () => void): undefined => {
    for (const stop of listeners) stop();
    report();
  };
  const fail = (error: Error): undefined => finish(() => (onError ?? reportUncaught)(error));
  const listeners = [
    on("session_compact", (event) => finish(() => onComplete?.((event.compactionEntry ?? {}) as never))),
    on("session_compact_failed", (event) => fail(new Error(String(event.errorMessage ?? "The compaction failed")))),
  ];
  ask("agent.compact", { customInstructions }).catch(fail);
}

/** The fields are the object's own, because packages copy a context with `...`. */
export function context(signal?: SignalSource): ExtensionContext {
  return {
    cwd: native.workspaceFolder,
    scopedModels: [],
    get ui() {
      return ui;
    },
    get mode() {
      return screen().mode;
    },
    get hasUI() {
      return screen().hasUI;
    },
    get sessionManager() {
      return sessionManager;
    },
    get modelRegistry() {
      return modelRegistry;
    },
    get model() {
      return sessionInfo().model ?? undefined;
    },
    get thinkingLevel() {
      return sessionInfo().thinkingLevel;
    },
    get signal() {
      return signal?.();
    },
    isIdle: () => sessionInfo().idle,
    isProjectTrusted: () => sessionInfo().projectTrusted,
    hasPendingMessages: () => sessionInfo().pendingMessages,
    getContextUsage: () => sessionInfo().contextUsage ?? undefined,
    getSystemPrompt: () => request("agent.system_prompt"),
    abort: () => request("agent.abort"),
    shutdown: () => request("agent.shutdown"),
    compact,
  } satisfies Record<keyof ExtensionContext, unknown> as unknown as ExtensionContext;
}

export function toolContext(signal: SignalSource): ExtensionToolContext {
  const executeTool = async (
    name: string,
    args: unknown,
    options?: { signal?: AbortSignal; onUpdate?(partial: unknown): void },
  ): Promise<object> => {
    const pending = new Pending("agent.call_tool", { name, arguments: args }, options?.onUpdate);
    (options?.signal ?? signal()).addEventListener("abort", () => pending.cancel());
    const { isError, ...result } = (await pending.result) ?? {
      content: [{ type: "text", text: "Aborted" }],
      isError: true,
    };
    return { toolCall: { type: "toolCall", name, arguments: args }, result, isError };
  };
  return Object.defineProperties(context(signal), {
    executeTool: { value: executeTool },
    tools: { get: allTools },
  }) as ExtensionToolContext;
}

async function replace<M extends `session.${"new" | "fork" | "switch" | "navigate"}`>(
  method: M,
  parameters: ParametersOf<M>,
  options?: Replacement,
): Promise<Move | undefined> {
  const outcome: Move | undefined = await ask(method, parameters);
  if (!outcome?.cancelled) {
    await options?.setup?.(sessionManager);
    const { sendMessage, sendUserMessage } = api;
    await options?.withSession?.(Object.assign(commandContext(), { sendMessage, sendUserMessage }));
  }
  return outcome;
}

export function commandContext(): ExtensionCommandContext {
  return Object.assign(context(), {
    getSystemPromptOptions: promptOptions,
    waitForIdle: () => ask("agent.wait_idle"),
    reload: () => ask("agent.reload"),
    newSession: (options?: Replacement & { parentSession?: string }) =>
      replace("session.new", { parentSession: options?.parentSession }, options),
    fork: (entryId: string, options?: Replacement) => replace("session.fork", { entryId }, options),
    switchSession: (path: string, options?: Replacement) => replace("session.switch", { path }, options),
    navigateTree: (targetId: string, options?: { summarize?: boolean; customInstructions?: string }) =>
      replace("session.navigate", {
        targetId,
        summarize: options?.summarize,
        customInstructions: options?.customInstructions,
      }),
  }) as unknown as ExtensionCommandContext;
}

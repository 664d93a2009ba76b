// The `pi` object that an extension's factory receives. Nothing here decides: the host gates each request.

import type { ExtensionAPI, ProviderConfig, RegisteredCommand } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { ask, request, toText } from "../host.js";
import type { AgentSendCustom, Delivery, TextOrParts, ThinkingLevel } from "../interface.js";
import { ignored } from "../lacking.js";
import { events } from "./bus.js";
import { commandContext } from "./context.js";
import { on } from "./events.js";
import { exec } from "./exec.js";
import { getMcpServers, registerMcpServer, unregisterMcpServer } from "./mcp.js";
import { registerProvider, unregisterProvider } from "./providers.js";
import {
  registerEntryRenderer,
  registerMarkdownTransformer,
  registerMessageRenderer,
  registerToolRenderer,
} from "./renderers.js";
import { sessionInfo } from "./session.js";
import { appendUsage } from "./session-writing.js";
import { allTools, registerTool } from "./tools.js";
import { registerVirtualModel, unregisterVirtualModel } from "./virtual-models.js";

type Command = Omit<RegisteredCommand, "name" | "sourceInfo">;
type Shortcut = Parameters<ExtensionAPI["registerShortcut"]>[1];

export const commands = new Map<string, Command>();
export const shortcuts = new Map<string, Shortcut>();
/** The host knows a flag only once loading is over, and a package may ask for it before. */
const flagDefaults = new Map<string, unknown>();

/** What `getCommands` and `getAllTools` say of where something came from. */
export function sourceInfo(path: string): object {
  return { path, source: "pinfold", scope: "temporary", origin: "top-level" };
}

function sendUserMessage(
  content: TextOrParts,
  options?: { deliverAs?: Delivery; expandPromptTemplates?: boolean },
): void {
  // The host takes a message literally; a package's own command needs no one's leave.
  const [, name, rest] = (options?.expandPromptTemplates && /^\/(\S+)\s*(.*)$/s.exec(String(content))) || [];
  const command = commands.get(name ?? "");
  if (command) setImmediate(() => command.handler(rest ?? "", commandContext()));
  else request("agent.send_message", { content, deliverAs: options?.deliverAs });
}

function sendMessage(message: AgentSendCustom, options: { triggerTurn?: boolean; deliverAs?: Delivery } = {}): void {
  // Unless told otherwise, Pi has a busy agent answer the message.
  const { deliverAs, triggerTurn = deliverAs !== "nextTurn" && !sessionInfo().idle } = options;
  request("agent.send_custom", { ...message, deliverAs, triggerTurn });
}

export const api = {
  events,
  on,
  registerTool: (tool: Parameters<typeof registerTool>[0]): void => registerTool(tool),

  registerCommand(name: string, command: Command): void {
    // The host would refuse the whole package for it.
    if (!/^[\w.:-]{1,64}$/.test(name)) {
      ignored(`A command named "${name}"`);
      return;
    }
    commands.set(name, command);
    native.registerCommand(name, toText(command.description), Boolean(command.getArgumentCompletions));
  },

  registerShortcut(key: string, shortcut: Shortcut): void {
    shortcuts.set(key, shortcut);
    // Without a terminal there are no keys, and so no grant to miss.
    if (request("ui.info").mode === "tui") native.registerHook("shortcut", [...shortcuts.keys()]);
  },

  registerFlag(name: string, flag: { description?: string; type: string; default?: boolean | string }): void {
    flagDefaults.set(name, flag.default);
    if (flag.type === "boolean") native.registerSwitch(name, toText(flag.description), flag.default === true);
    else native.registerTextFlag(name, toText(flag.description), flag.default as string | undefined);
  },

  getFlag: (name: string): unknown => JSON.parse(native.flag(name) ?? "null") ?? flagDefaults.get(name),

  registerMessageRenderer: (...args: Parameters<typeof registerMessageRenderer>): void =>
    registerMessageRenderer(...args),
  registerToolRenderer: (...args: Parameters<typeof registerToolRenderer>): void => registerToolRenderer(...args),
  registerProvider: (name: string | object, config?: ProviderConfig): void => registerProvider(name, config),
  unregisterProvider: (name: string): void => unregisterProvider(name),
  registerMcpServer: (...args: Parameters<typeof registerMcpServer>): void => registerMcpServer(...args),
  unregisterMcpServer: (name: string): void => unregisterMcpServer(name),
  getMcpServers: (): unknown[] => getMcpServers(),
  exec: (...args: Parameters<typeof exec>): Promise<unknown> => exec(...args),

  sendUserMessage,
  sendMessage,
  appendEntry: (customType: string, data?: unknown): void => void request("session.append", { customType, data }),
  setSessionName: (name: string): void => void request("session.set_name", { name }),
  getSessionName: (): string | undefined => sessionInfo().name ?? undefined,
  setLabel: (entryId: string, label?: string): void => void request("session.set_label", { entryId, label }),

  getAllTools: (): object[] =>
    allTools().map(({ active: _, ...tool }) => ({
      exposure: "direct",
      sourceInfo: sourceInfo(`<${tool.name}>`),
      ...tool,
    })),
  getActiveTools: (): string[] => allTools().flatMap((tool) => (tool.active ? [tool.name] : [])),
  setActiveTools: (names: string[]): void => void request("agent.set_tools", { names }),
  getCommands: (): object[] => request("agent.commands").map((command) => ({ sourceInfo: sourceInfo(""), ...command })),
  setModel: (model: { provider: string; id: string }): Promise<unknown> =>
    ask("agent.set_model", { model: `${model.provider}/${model.id}` }),
  getThinkingLevel: (): string => sessionInfo().thinkingLevel,
  setThinkingLevel: (level: ThinkingLevel): void => void request("agent.set_thinking", { level }),
  /** Only those that any package may read. */
  getSettings: (): object => request("config.settings"),

  // Namespaces matter only to Pi's code mode and tool search, which Pinfold does not have.
  registerPendingNamespace(): void {},
  getPendingNamespaces: (): unknown[] => [],

  appendUsage: (...args: Parameters<typeof appendUsage>): void => appendUsage(...args),
  registerVirtualModel: (...args: Parameters<typeof registerVirtualModel>): void => registerVirtualModel(...args),
  unregisterVirtualModel: (...args: Parameters<typeof unregisterVirtualModel>): void => unregisterVirtualModel(...args),
  registerEntryRenderer: (...args: Parameters<typeof registerEntryRenderer>): void => registerEntryRenderer(...args),
  registerMarkdownTransformer: (...args: Parameters<typeof registerMarkdownTransformer>): void =>
    registerMarkdownTransformer(...args),
} satisfies Record<keyof ExtensionAPI, unknown>;

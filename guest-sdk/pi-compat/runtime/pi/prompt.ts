// `before_agent_start`, where a package may change the system prompt.

import { native } from "#boot";
import type { SignalSource } from "./calls.js";
import { answers, type Fields } from "./events.js";
import { allTools } from "./tools.js";

/** Pi's inputs to its prompt. Of what a package changes here, its additions take effect. */
export function promptOptions() {
  return {
    cwd: native.workspaceFolder,
    get selectedTools(): string[] {
      return allTools().flatMap((tool) => (tool.active ? [tool.name] : []));
    },
    hiddenTools: [],
    toolSnippets: {},
    toolGuidelines: {},
    contextFiles: [],
    skills: [],
    promptGuidelines: [] as string[],
    appendSystemPrompt: "",
    sections: {} as Record<string, string>,
    forceSystemPrompt: undefined as string | undefined,
  };
}

export async function beforeAgentStart(payload: Fields, signal?: SignalSource): Promise<Fields | undefined> {
  const options = promptOptions();
  const systemPrompt = (): string => {
    const sections = Object.entries(options.sections).map(([name, text]) => `<${name}>\n${text}\n</${name}>`);
    const guidelines = options.promptGuidelines.map((line) => `- ${line}`).join("\n");
    return (
      options.forceSystemPrompt ??
      [payload.systemPrompt, guidelines, options.appendSystemPrompt, ...sections].filter(Boolean).join("\n\n")
    );
  };
  const event = (): Fields => ({
    messageType: "user",
    ...payload,
    systemPrompt: systemPrompt(),
    systemPromptOptions: options,
  });

  const messages: unknown[] = [];
  for await (const answer of answers("before_agent_start", event, signal)) {
    if (answer.message) messages.push(answer.message);
    if (typeof answer.systemPrompt === "string") options.forceSystemPrompt = answer.systemPrompt;
  }
  const changed = systemPrompt() === payload.systemPrompt ? undefined : systemPrompt();
  return changed === undefined && messages.length === 0 ? undefined : { systemPrompt: changed, messages };
}

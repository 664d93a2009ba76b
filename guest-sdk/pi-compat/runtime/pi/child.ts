// The `pi` program as a child: a Pinfold agent with the package's grants, speaking Pi's print, JSON and RPC modes.

import { resolve } from "node:path";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { native } from "#boot";
import { type Args, parseArgs } from "#library/@earendil-works/pi-coding-agent/dist/cli/args.js";
import { messageOf, Pending } from "../host.js";
import type { Ending, SubagentConverse } from "../interface.js";
import { SIGNALS } from "../node/constants.js";
import { readFileSync } from "../node/fs/files.js";
import { existsSync } from "../node/fs/tree.js";
import type { OnOutput, Running } from "../node/programs.js";

type Command = { id?: string; type: string; message?: string; streamingBehavior?: string };

const BUILT_IN = ["read", "bash", "edit", "write"];
/** Above every real one, so that it names no process. */
let lastPid = 2 ** 23;

const textOrFile = (value: string): string =>
  !value.includes("\n") && existsSync(value) ? String(readFileSync(value, "utf8")) : value;

const textOf = (message?: AssistantMessage): string =>
  message?.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n") ?? "";

function wanted(args: Args, folder?: string | null): SubagentConverse {
  const [, model, level] = /^(.*?)(?::(off|minimal|low|medium|high|xhigh|max))?$/.exec(args.model ?? "") ?? [];
  const named =
    args.noTools || args.noBuiltinTools ? (args.tools ?? []) : (args.tools ?? (args.excludeTools && BUILT_IN));
  return {
    model: (model && args.provider && !model.includes("/") ? `${args.provider}/${model}` : model) || undefined,
    thinking: args.thinking ?? (level as Args["thinking"]),
    instructions:
      [args.systemPrompt ?? [], args.appendSystemPrompt ?? []].flat().map(textOrFile).join("\n\n") || undefined,
    tools: named?.filter((name) => !args.excludeTools?.includes(name)),
    folder,
  };
}

export class PiChild implements Running {
  readonly pid = ++lastPid;
  readonly ended: Promise<Ending>;
  readonly #args: Args;
  readonly #messages: { role: string }[] = [];
  #pending: Pending<"subagent.converse"> | undefined;
  #input = "";
  #isBusy = false;
  #signal: number | null = null;
  readonly #decoder = new TextDecoder();

  constructor(
    words: string[],
    readonly folder: string | null | undefined,
    readonly onOutput: OnOutput,
  ) {
    this.#args = parseArgs(words);
    this.ended = this.#run().catch((error) => this.#fail(messageOf(error)));
  }

  async #run(): Promise<Ending> {
    if (this.#args.version) {
      await undefined;
      this.#print(require("#library/@earendil-works/pi-coding-agent/package.json").version);
      return { code: 0, signal: null };
    }
    this.#pending = new Pending("subagent.converse", wanted(this.#args, this.folder), (event) =>
      this.#hear(event as never),
    );
    await undefined;
    if (this.#args.mode === "json") {
      const [id, timestamp, cwd] = [
        crypto.randomUUID(),
        new Date().toISOString(),
        this.folder ?? native.workspaceFolder,
      ];
      this.#print(JSON.stringify({ type: "session", version: 3, id, timestamp, cwd }));
    }
    await this.#pending.result;
    if (this.#signal) return { code: null, signal: this.#signal };
    const last = this.#lastAnswer();
    if ((this.#args.mode ?? "text") === "text") {
      if (last?.stopReason === "error" || last?.stopReason === "aborted")
        return this.#fail(last.errorMessage ?? last.stopReason);
      this.#print(textOf(last));
    }
    return { code: 0, signal: null };
  }

  #lastAnswer(): AssistantMessage | undefined {
    return this.#messages.findLast((message): message is AssistantMessage => message.role === "assistant");
  }

  #print(line: string): void {
    this.onOutput("stdout", native.encode(`${line}\n`));
  }

  #fail(message: string): Ending {
    this.onOutput("stderr", native.encode(`${message}\n`));
    return { code: 1, signal: null };
  }

  #hear(event: { type: string; message: { role: string } }): void {
    if (event.type === "message_end") this.#messages.push(event.message);
    if (event.type === "agent_start" || event.type === "agent_end") this.#isBusy = event.type === "agent_start";
    if ((this.#args.mode ?? "text") !== "text") this.#print(JSON.stringify(event));
  }

  #obey({ type, message, streamingBehavior }: Command): unknown {
    if (type === "steer" || (type === "prompt" && streamingBehavior === "steer" && this.#isBusy))
      return this.#pending?.send({ steer: message });
    if (type === "prompt" || type === "follow_up") return this.#pending?.send({ prompt: message });
    if (type === "abort") return this.#pending?.send({ abort: true });
    if (type === "get_state")
      return { isStreaming: this.#isBusy, isCompacting: false, messageCount: this.#messages.length };
    if (type === "get_messages") return { messages: this.#messages };
    if (type === "get_last_assistant_text") return { text: textOf(this.#lastAnswer()) || null };
    throw new Error(`${type} is not available in a child of Pinfold`);
  }

  #answer(line: string): void {
    let command: Command = { type: "parse" };
    const respond = (outcome: object): void =>
      this.#print(JSON.stringify({ id: command.id, type: "response", command: command.type, ...outcome }));
    try {
      command = JSON.parse(line);
      respond({ success: true, data: this.#obey(command) });
    } catch (error) {
      respond({ success: false, error: messageOf(error) });
    }
  }

  write(bytes: Uint8Array): boolean {
    this.#input += this.#decoder.decode(bytes, { stream: true });
    if (this.#args.mode !== "rpc") return true;
    const lines = this.#input.split("\n");
    this.#input = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) queueMicrotask(() => this.#answer(line));
    return true;
  }

  /** As in Pi, the first prompt is what was piped in, then the files named with `@`, then the first message. */
  #prompts(): string[] {
    const [first = "", ...rest] = this.#args.messages;
    const files = this.#args.fileArgs
      .map((path) => resolve(this.folder ?? "", path))
      .map((path) => `<file name="${path}">\n${readFileSync(path, "utf8")}\n</file>\n`);
    return [[this.#input.trim(), files.join("") + first].filter(Boolean).join("\n\n"), ...rest].filter(Boolean);
  }

  closeInput(): void {
    queueMicrotask(() => {
      try {
        for (const prompt of this.#args.mode === "rpc" ? [] : this.#prompts()) this.#pending?.send({ prompt });
        this.#pending?.send({ close: true });
      } catch (error) {
        this.#fail(messageOf(error));
        this.kill();
      }
    });
  }

  kill(signal: string | number = "SIGTERM"): boolean {
    if (signal === 0) return true;
    this.#signal = SIGNALS[signal] ?? Number(signal);
    this.#pending?.cancel();
    return true;
  }
}

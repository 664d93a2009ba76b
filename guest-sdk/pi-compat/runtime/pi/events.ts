// `pi.on`. The host sees one hook for each event, so the package's handlers are chained here as Pi chains them.

import { native } from "#boot";
import { describeError, notify, request } from "../host.js";
import type { AgentSendCustom } from "../interface.js";
import { ignored } from "../lacking.js";
import { locate } from "../node/fs/common.js";
import type { SignalSource } from "./calls.js";
import { context } from "./context.js";
import { beforeAgentStart } from "./prompt.js";
import { append } from "./session-writing.js";
import { registerRewrites } from "./tool-hooks.js";
import { userBash } from "./user-bash.js";

export type Fields = Record<string, unknown>;
type Handler = (event: Fields, context: unknown) => Fields | undefined | Promise<Fields | undefined>;

const handlers = new Map<string, Handler[]>();
/** Raised by the runtime itself, or about what Pinfold never does. */
const OWN_EVENTS = ["mcp_servers_change", "cache_warming_decision"];
/** The host stops the work when a protection's handler of these fails, so it must hear of the failure. */
const GUARDING_EVENTS = [
  "before_provider_request",
  "context",
  "context_with_system",
  "input",
  "message_end",
  "session_start",
  "tool_result",
  "user_bash",
];

export function handlersOf(name: string): Handler[] {
  return handlers.get(name) ?? [];
}

export function on(name: string, handler: Handler): () => void {
  const isFirst = !handlers.has(name);
  handlers.set(name, [...handlersOf(name), handler]);
  if (isFirst) subscribe(name);
  return () =>
    void handlers.set(
      name,
      handlersOf(name).filter((other) => other !== handler),
    );
}

function subscribe(name: string): void {
  const lacking = require("../lacking.json") as typeof import("../lacking.json");
  if (lacking.events.includes(name)) ignored(`A handler of ${name}`);
  else if (!OWN_EVENTS.includes(name)) native.registerHook(name, []);
  if (name === "tool_call") registerRewrites();
}

/** The answers of an event's handlers, in turn. One that throws is reported, and the rest go on. */
export async function* answers(name: string, event: () => Fields, signal?: SignalSource): AsyncGenerator<Fields> {
  const failures: string[] = [];
  for (const handler of handlersOf(name)) {
    try {
      const answer = await handler(event(), context(signal));
      if (answer && failures.length === 0) yield answer;
    } catch (error) {
      if (GUARDING_EVENTS.includes(name)) failures.push(describeError(error));
      else notify(`The handler of ${name} failed: ${describeError(error)}`, "error");
    }
  }
  if (failures.length > 0) throw new Error(failures.join("\n"));
}

/** Runs the handlers of an event, and gives their joint answer. */
export async function emit(name: string, payload: Fields, signal?: SignalSource): Promise<unknown> {
  const event: Fields = { ...payload, type: name };
  if (name === "before_agent_start") return beforeAgentStart(event, signal);
  if (name === "context") return rewriteContext(event, signal);
  if (name === "context_with_system") return rewrite(event, "messages", (answer) => answer.messages, signal);
  if (name === "before_provider_request") return rewrite(event, "payload", (answer) => answer, signal);
  if (name === "before_provider_headers") return rewrite(event, "headers", () => undefined, signal);
  if (name === "resources_discover") return discover(event, signal);
  if (name === "turn_end" || name === "agent_before_settle") return boundary(event, signal);
  if (name === "user_bash") return userBash(event, signal);
  if (name === "session_before_compact" || name === "session_before_tree") event.signal = signal?.();

  let joint: Fields | undefined;
  for await (const answer of answers(name, () => event, signal)) {
    if (answer.cancel || answer.action === "handled") return answer;
    if (name === "input" && answer.action === "transform") {
      joint = { ...answer, images: answer.images ?? event.images };
      Object.assign(event, { text: joint.text, images: joint.images });
    } else if (name === "message_end" && answer.message) {
      event.message = answer.message;
      joint = answer;
    } else if (name.startsWith("session_before_")) joint = answer;
  }
  return joint;
}

/** Lets each handler replace one field, or change it in place. Only a change needs `steer`. */
async function rewrite(
  event: Fields,
  field: string,
  valueIn: (answer: Fields) => unknown,
  signal?: SignalSource,
): Promise<Fields | undefined> {
  const before = JSON.stringify(event[field]);
  for await (const answer of answers(String(event.type), () => event, signal))
    event[field] = valueIn(answer) ?? event[field];
  return JSON.stringify(event[field]) === before ? undefined : { [field]: event[field] };
}

/** Handlers see no system messages. */
async function rewriteContext(event: Fields, signal?: SignalSource): Promise<Fields | undefined> {
  const { system = [], others = [] } = Object.groupBy(event.messages as Fields[], ({ role }) =>
    role === "system" ? "system" : "others",
  );
  const changed = await rewrite({ ...event, messages: others }, "messages", (answer) => answer.messages, signal);
  return changed && { messages: [...system, ...(changed.messages as Fields[])] };
}

async function discover(event: Fields, signal?: SignalSource): Promise<Fields> {
  const found: Record<string, string[]> = { skillPaths: [], promptPaths: [], themePaths: [] };
  for await (const answer of answers("resources_discover", () => event, signal))
    for (const [kind, paths] of Object.entries(found))
      paths.push(...((answer[kind] as string[] | undefined) ?? []).map(locate));
  return found;
}

/** At the end of a turn or a run, handlers may hand back entries for the session, and have the run go on. */
async function boundary(event: Fields, signal?: SignalSource): Promise<Fields | undefined> {
  Object.assign(event, { entries: [], continue: false });
  for await (const answer of answers(String(event.type), () => event, signal))
    Object.assign(event, { entries: answer.entries ?? event.entries, continue: answer.continue ?? event.continue });
  for (const entry of event.entries as { type: string }[]) {
    // In a turn, the host knows where a message may go among the tools' results.
    if (entry.type === "custom_message" && event.type === "turn_end")
      request("agent.send_custom", entry as unknown as AgentSendCustom);
    else append(entry);
  }
  return event.continue && event.type === "agent_before_settle" ? { continue: true } : undefined;
}

// `pi.on`. The host sees one hook for each event, so the package's handlers are chained here as Pi chains them.

import { native } from "#boot";
import { describeError, notify, request } from "../host.js";
import type { AgentSendCustom, SessionAppend } from "../interface.js";
import { ignored } from "../lacking.js";
import type { SignalSource } from "./calls.js";
import { context } from "./context.js";
import { beforeAgentStart } from "./prompt.js";
import { registerRewrites } from "./tool-hooks.js";
import { userBash } from "./user-bash.js";

export type Fields = Record<string, unknown>;
type Handler = (event: Fields, context: unknown) => Fields | undefined | Promise<Fields | undefined>;

const handlers = new Map<string, Handler[]>();
/** Raised by the runtime itself. */
const OWN_EVENTS = ["mcp_servers_change"];
/** The host stops the work when a protection's handler of these fails, so it must hear of the failure. */
const GUARDING_EVENTS = ["context", "input", "message_end", "session_start", "tool_result", "user_bash"];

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
  if (name === "user_bash") return userBash(event, signal);
  if (name === "session_before_compact" || name === "session_before_tree") event.signal = signal?.();
  if (name === "turn_end") Object.assign(event, { entries: [], continue: false });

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
    else if (name === "turn_end") extendTurn(answer);
  }
  return joint;
}

/** Handlers see no system messages, and may change the others in place. Only a change needs `steer`. */
async function rewriteContext(event: Fields, signal?: SignalSource): Promise<Fields | undefined> {
  const { system = [], others = [] } = Object.groupBy(event.messages as Fields[], ({ role }) =>
    role === "system" ? "system" : "others",
  );
  const before = JSON.stringify(others);
  event.messages = others;
  for await (const answer of answers("context", () => event, signal))
    event.messages = answer.messages ?? event.messages;
  return JSON.stringify(event.messages) === before
    ? undefined
    : { messages: [...system, ...(event.messages as Fields[])] };
}

/** A handler of `turn_end` may hand back entries for the session. */
function extendTurn(answer: Fields): void {
  for (const { type, ...entry } of (answer.entries as Fields[] | undefined) ?? []) {
    if (type === "custom") request("session.append", entry as SessionAppend);
    else if (type === "custom_message") request("agent.send_custom", entry as AgentSendCustom);
    else ignored(`An entry of type ${type} from turn_end`);
  }
}

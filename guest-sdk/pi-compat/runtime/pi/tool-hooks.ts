// `tool_call` and `tool_result`.
//
// One handler of Pi's `tool_call` may both change the arguments and block the call. The host keeps
// those apart: rewrites first, for granted tools only, and then gates on the final arguments.

import { type Call, native, type Output } from "#boot";
import { messageOf, request, toJson, toText } from "../host.js";
import type { SignalSource } from "./calls.js";
import { context } from "./context.js";
import { answers, type Fields, handlersOf } from "./events.js";
import { toOutput, tools } from "./tools.js";

interface Judgement {
  /** The arguments as the handlers left them. */
  input: string;
  /** Why the call is blocked, if it is. */
  reason?: string;
}

/** From the rewrite stage, so that a handler does not ask the user twice about one call. */
const judged = new Map<string, Judgement>();
const MOST_REMEMBERED = 256;

/** Asks to rewrite the tools that the package may: those granted, and its own where they prepare arguments. */
export function registerRewrites(): void {
  const grants = handlersOf("tool_call").length > 0 ? request("grants.list") : [];
  const granted = grants.flatMap((capability) =>
    capability.startsWith("tool:") ? [capability.slice("tool:".length)] : [],
  );
  const own = [...tools.values()].flatMap((tool) => (tool.prepareArguments ? [tool.name] : []));
  if (granted.length + own.length > 0) native.registerHook("tool_call_rewrite", [...granted, ...own]);
}

async function judge(call: Call, input: unknown, signal: SignalSource): Promise<Judgement> {
  const event = { type: "tool_call", toolCallId: call.callId, toolName: call.name, input };
  for (const handler of handlersOf("tool_call")) {
    const answer = await handler(event, context(signal));
    if (answer?.block)
      return { input: toJson(input), reason: toText(answer.reason || "An extension blocked this call") };
  }
  return { input: toJson(input) };
}

export async function rewriteCall(call: Call, signal: SignalSource): Promise<string | undefined> {
  const given = JSON.parse(call.text);
  const before = toJson(given);
  const judgement = await judge(call, tools.get(call.name)?.prepareArguments?.(given) ?? given, signal);
  judged.set(call.callId, judgement);
  // A call that fails validation never reaches the gate.
  if (judged.size > MOST_REMEMBERED) judged.delete(judged.keys().next().value ?? "");
  return judgement.input === before ? undefined : judgement.input;
}

export async function gateCall(call: Call, signal: SignalSource): Promise<string | undefined> {
  const given = JSON.parse(call.text);
  const final = toJson(given);
  const earlier = judged.get(call.callId);
  judged.delete(call.callId);
  if (earlier?.reason !== undefined || earlier?.input === final) return earlier.reason;

  const { input, reason } = await judge(call, given, signal);
  if (reason !== undefined || input === final || earlier) return reason;
  // The handler passed arguments that will not run, so its consent says nothing of these.
  try {
    request("grants.require", { capability: `tool:${call.name}` });
  } catch (error) {
    return messageOf(error);
  }
  registerRewrites();
  return `${native.packageName} has only now been allowed to change this call; make it again`;
}

export async function reviewResult(call: Call, signal: SignalSource): Promise<Output | undefined> {
  const { content, details, isError } = call.output;
  const event: Fields = {
    type: "tool_result",
    toolCallId: call.callId,
    toolName: call.name,
    input: JSON.parse(call.text),
    content,
    details: details === undefined ? undefined : JSON.parse(details),
    isError,
  };
  // As in Pi, a handler may also change the content in place.
  const before = toJson(content);
  let changed = false;
  for await (const answer of answers("tool_result", () => event, signal)) {
    for (const field of ["content", "details", "isError"].filter((name) => answer[name] !== undefined)) {
      event[field] = answer[field];
      changed = true;
    }
  }
  return changed || toJson(content) !== before ? toOutput(event) : undefined;
}

/** The component's exports, which pass each call to the author's handlers. The build starts here. */

import extension from "pinfold-main";

import { type Call, type Content, handlers, type Json, type Output, registry, type Suggestion } from "./registry.ts";

type RawCall = Omit<Call, "arguments"> & { arguments: string };
type RawContent = { tag: "text"; val: string } | { tag: "image"; val: { data: string; mimeType: string } };
type RawOutput = { content: RawContent[]; details: string | undefined; isError: boolean };
type RawVerdict = { tag: "allow" } | { tag: "block"; val: string };

/** Turns an exception into the export's error, with its stack on standard error for the author. */
function exported<A extends unknown[], R>(run: (...args: A) => Promise<R>): (...args: A) => Promise<R> {
  return async (...args) => {
    try {
      return await run(...args);
    } catch (error) {
      if (error instanceof Error) console.error(`${String(error)}\n${error.stack ?? ""}`);
      throw { payload: error instanceof Error ? error.message : String(error) };
    }
  };
}

function find<T>(handlersByName: Map<string, T>, name: string): T {
  const handler = handlersByName.get(name);
  if (handler === undefined) throw new Error(`nothing is registered as ${name}`);
  return handler;
}

function parseCall(call: RawCall): Call {
  return { ...call, arguments: JSON.parse(call.arguments) as Call["arguments"] };
}

function parseOutput({ content, details, isError }: RawOutput): Output {
  const parse = (part: RawContent): Content =>
    part.tag === "text" ? { type: "text", text: part.val } : { type: "image", ...part.val };
  return {
    content: content.map(parse),
    details: details === undefined ? undefined : (JSON.parse(details) as Json),
    isError,
  };
}

function rawOutput(output: string | Output): RawOutput {
  if (typeof output === "string") return rawOutput({ content: [{ type: "text", text: output }] });
  if (!Array.isArray(output?.content)) throw new TypeError("a tool gives a string or { content: [...] }");
  const raw = (part: Content): RawContent =>
    part.type === "text" ? { tag: "text", val: part.text } : { tag: "image", val: part };
  return {
    content: output.content.map(raw),
    details: JSON.stringify(output.details),
    isError: output.isError ?? false,
  };
}

export const activate = exported(async (): Promise<void> => {
  await extension(registry);
  handlers.rewrites.publish("tool_call_rewrite");
  handlers.gates.publish("tool_call");
  handlers.reviews.publish("tool_result");
});

export const tool = {
  runTool: exported(
    async (call: RawCall): Promise<RawOutput> =>
      rawOutput(await find(handlers.tools, call.name)(parseCall(call).arguments as never)),
  ),
};

export const command = {
  runCommand: exported(
    async (name: string, args: string): Promise<string | undefined> =>
      (await find(handlers.commands, name).run(args)) || undefined,
  ),
};

export const completion = {
  completeCommand: exported(
    async (name: string, prefix: string): Promise<Suggestion[]> =>
      (await find(handlers.commands, name).complete?.(prefix)) ?? [],
  ),
};

export const rewriteHook = {
  rewriteCall: exported(async (raw: RawCall): Promise<string | undefined> => {
    const call = parseCall(raw);
    let changed: Call["arguments"] | undefined;
    for (const rewrite of handlers.rewrites.matching(call.name)) {
      changed = (await rewrite({ ...call, arguments: changed ?? call.arguments })) ?? changed;
    }
    return JSON.stringify(changed);
  }),
};

export const gateHook = {
  gateCall: exported(async (raw: RawCall): Promise<RawVerdict> => {
    for (const gate of handlers.gates.matching(raw.name)) {
      const objection = await gate(parseCall(raw));
      if (objection) return { tag: "block", val: objection.block };
    }
    return { tag: "allow" };
  }),
};

export const resultHook = {
  reviewResult: exported(async (raw: RawCall, output: RawOutput): Promise<RawOutput | undefined> => {
    let changed: RawOutput | undefined;
    for (const review of handlers.reviews.matching(raw.name)) {
      const answer = await review(parseCall(raw), parseOutput(changed ?? output));
      if (answer !== undefined) changed = rawOutput(answer);
    }
    return changed;
  }),
};

export const eventHook = {
  handleEvent: exported(async (name: string, payload: string): Promise<string | undefined> => {
    let answer: Json | undefined;
    for (const handle of handlers.events.get(name) ?? [])
      answer = (await handle(JSON.parse(payload) as Json)) ?? answer;
    return JSON.stringify(answer);
  }),
};

export const provider = {
  runProvider: exported(
    async (name: string, request: string): Promise<string> =>
      JSON.stringify(await find(handlers.providers, name)(JSON.parse(request) as Json)),
  ),
};

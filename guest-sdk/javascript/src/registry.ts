/** What an extension offers, and the handlers behind it. */

import * as host from "pinfold:extension/registry@1.1.0";

import type { Events } from "./interface.d.ts";
import type { FromSchema } from "./schema.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };
export type Content = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

/** What a tool gives back, where a string will not do. */
export interface Output {
  content: Content[];
  /** Kept in the session for front ends and hooks; the model does not see it. */
  details?: Json;
  isError?: boolean;
}

/** A request to run a tool, as a hook sees it. */
export interface Call {
  id: string;
  name: string;
  arguments: Record<string, Json>;
}

export interface Suggestion {
  value: string;
  label?: string;
  description?: string;
}

type Answer<T> = T | Promise<T>;
type Optional<T> = Answer<T | undefined> | Answer<void>;

interface Tool<S> {
  name: string;
  description: string;
  /** A JSON Schema for an object, which also types the argument of `run`. */
  parameters: S;
  /** Pi's tool options: `label`, `promptSnippet`, `promptGuidelines`, `executionMode`, `annotations`. */
  options?: Record<string, Json>;
  run(args: FromSchema<S>): Answer<string | Output>;
}

interface Command {
  name: string;
  description: string;
  /** Text that it gives is shown to the user, not to the model. */
  run(args: string): Optional<string>;
  complete?(prefix: string): Answer<Suggestion[]>;
}

/** Handlers of one kind, each for some tools or for all. */
class ToolHooks<Handler> {
  readonly #hooks: { tools: string[]; handler: Handler }[] = [];

  add(tools: string[], handler: Handler): void {
    this.#hooks.push({ tools, handler });
  }

  matching(tool: string): Handler[] {
    return this.#hooks.filter(({ tools }) => tools.length === 0 || tools.includes(tool)).map(({ handler }) => handler);
  }

  /** The host knows one hook of each kind, so it is told all the tools that any of ours wants. */
  publish(name: string): void {
    if (this.#hooks.length > 0) {
      const wantsAll = this.#hooks.some(({ tools }) => tools.length === 0);
      host.registerHook(name, wantsAll ? [] : this.#hooks.flatMap(({ tools }) => tools));
    }
  }
}

export const handlers = {
  tools: new Map<string, (args: never) => Answer<string | Output>>(),
  commands: new Map<string, Command>(),
  providers: new Map<string, (request: Json) => Answer<Json>>(),
  events: new Map<string, ((payload: Json) => Optional<Json>)[]>(),
  rewrites: new ToolHooks<(call: Call) => Optional<Call["arguments"]>>(),
  gates: new ToolHooks<(call: Call) => Optional<{ block: string }>>(),
  reviews: new ToolHooks<(call: Call, output: Output) => Optional<string | Output>>(),
};

export const registry = {
  /** Offers the model a tool. What it throws reaches the model as a failed call. */
  tool<const S extends { type: "object" }>(tool: Tool<S>): void {
    const { name, description, parameters, options } = tool;
    handlers.tools.set(name, (args) => tool.run(args));
    host.registerTool({ name, description, parameters: JSON.stringify(parameters), options: JSON.stringify(options) });
  },

  /** Offers the user `/name arguments`. */
  command(command: Command): void {
    const { name, description } = command;
    handlers.commands.set(name, command);
    host.registerCommand({ name, description, completes: command.complete !== undefined });
  },

  /** Adds `--name`, which takes a value unless its default is a boolean. Read it with `config.flag`. */
  flag(name: string, description: string, byDefault?: boolean | string): void {
    const kind =
      typeof byDefault === "boolean"
        ? { tag: "switch" as const, val: byDefault }
        : { tag: "text" as const, val: byDefault };
    host.registerFlag({ name, description, kind });
  },

  /** Gives new arguments for calls to these tools, before any gate. Needs `tool:<name>` for each. */
  rewrite: handlers.rewrites.add.bind(handlers.rewrites),

  /** Blocks calls to these tools, or to any if there are none. So does throwing. Needs `conversation`. */
  gate: handlers.gates.add.bind(handlers.gates),

  /** Sees results before the model does. Needs `conversation`, and `steer` to give another. */
  onResult: handlers.reviews.add.bind(handlers.reviews),

  /** Handles any other event, by Pi's name for it. The payload and the answer have Pi's shapes. */
  on(event: string, handle: (payload: Json) => Optional<Json>): void {
    if (!handlers.events.has(event)) host.registerHook(event, []);
    handlers.events.set(event, [...(handlers.events.get(event) ?? []), handle]);
  },

  /** `on`, with the event's types. */
  handle<E extends keyof Events>(
    event: E,
    handle: (payload: Events[E]["payload"]) => Optional<Events[E]["answer"]>,
  ): void {
    registry.on(event, handle as (payload: Json) => Optional<Json>);
  },

  /** Adds a provider as in `models.json`. With `answer`, the extension itself is the model. Needs `provider`. */
  provider(name: string, config: Json, answer?: (request: Json) => Answer<Json>): void {
    if (answer) handlers.providers.set(name, answer);
    host.registerProvider(name, JSON.stringify(config));
  },
};

/** What an extension's default export is given. */
export type Registry = typeof registry;

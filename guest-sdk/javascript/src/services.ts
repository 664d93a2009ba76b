/** What the host offers beyond `fetch` and files. Each function waits for its answer. */

import * as imports from "pinfold:extension/host@1.1.0";
import { getEnvironment } from "wasi:cli/environment@0.2.0";

import type { Completion, Level, ModelComplete, Requests, Scope } from "./interface.d.ts";
import type { Json, Output } from "./registry.ts";

interface RawError {
  tag: "denied" | "invalid" | "limit" | "unavailable" | "cancelled" | "failed";
  val?: string | { capability: string; message: string };
}

/** Why the host did not do what was asked. */
export class HostError extends Error {
  readonly kind: RawError["tag"];
  /** The grant that was missing, when the kind is `denied`. */
  readonly capability: string | undefined;

  constructor({ tag, val }: RawError) {
    super(typeof val === "object" ? val.message : (val ?? tag));
    this.name = "HostError";
    this.kind = tag;
    this.capability = typeof val === "object" ? val.capability : undefined;
  }
}

function request<T = Json>(method: string, parameters: object = {}): T {
  try {
    return JSON.parse(imports.request(method, JSON.stringify(parameters))) as T;
  } catch (error) {
    const { payload } = error as { payload?: RawError };
    throw payload ? new HostError(payload) : error;
  }
}

function call<M extends keyof Requests>(method: M, parameters: Requests[M]["parameters"]): Requests[M]["result"] {
  return request(method, parameters);
}

export const host = {
  packageName: (): string => imports.packageName(),
  /** Reading it still needs a grant. */
  workspace: (): string => imports.workspaceFolder(),
  /** The package's own files, which it may read. */
  packageFolder: (): string => imports.packageFolder(),
  /** A folder that only this package reads and writes. */
  privateFolder: (): string => imports.privateFolder(),
  /** Reports progress: `{content, details}` from a tool, a stream event from a provider. */
  update: (value: Json | Output): void => imports.update(JSON.stringify(value)),
  /** Makes any request, with its types. */
  call,
  /** The same, unchecked. */
  request,
};

/** A variable granted by `env:`, or the placeholder of one granted by `secret:`. */
export function env(name: string): string | undefined {
  return getEnvironment().find(([found]) => found === name)?.[1];
}

/** Talks to the user, under the package's name. With no user, a dialog answers "no" at once. */
export const ui = {
  notify: (message: string, level: Level = "info"): void => void call("ui.notify", { message, level }),
  status: (key: string, text?: string): void => void call("ui.status", { key, text }),
  progress: (text: string): void => host.update({ content: [{ type: "text", text }] }),
  confirm: (title: string, message: string): boolean => call("ui.confirm", { title, message }),
  select: (title: string, options: string[]): string | null => call("ui.select", { title, options }),
  input: (title: string, placeholder?: string): string | null => call("ui.input", { title, placeholder }),
};

/** Values that outlast an instance, private to the package. */
export const state = {
  get: <T = Json>(scope: Scope, key: string): T | null => request("state.get", { scope, key }),
  /** `null` removes the key. */
  set: (scope: Scope, key: string, value: Json): void => void call("state.set", { scope, key, value }),
  keys: (scope: Scope): string[] => call("state.keys", { scope }),
};

export const config = {
  /** The contents of `config/<package name>.json`. */
  get: <T = Json>(): T | null => request("config.get"),
  flag: (name: string): boolean | string | null => request("config.flag", { name }),
};

/** Needs `model`. */
export const model = {
  complete: (prompt: ModelComplete): Completion => call("model.complete", prompt),
};

interface Exited {
  code: number | null;
  stdout: string;
  stderr: string;
}

function fromBase64(encoded: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0)));
}

/** Needs `exec:<program>`. */
export const process = {
  exec(program: string, args: string[] = [], options: { folder?: string; timeoutMs?: number } = {}): Exited {
    const { code, stdout, stderr } = call("process.exec", { program, arguments: args, ...options });
    return { code, stdout: fromBase64(stdout), stderr: fromBase64(stderr) };
  },
};

export const agent = {
  /** Needs `steer`. */
  sendMessage: (content: string, deliverAs: "steer" | "followUp" = "followUp"): void =>
    void call("agent.send_message", { content, deliverAs }),
  /** Needs `tool:<name>`, unless the tool is the package's own. */
  callTool: (name: string, args: Record<string, Json>): Output => request("agent.call_tool", { name, arguments: args }),
};

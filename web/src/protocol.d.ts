// Made by `scripts/build-web` from `protocol.json`. Do not edit.

import type * as shapes from "./shapes.d.ts";

/**
 * Something for Pinfold to do.
 */
export type Call =
  | {
      type: "send";
      text: string;
      /**
       * Each in base64.
       */
      images: string[];
      /**
       * Whether a message waits for the end of a run, and not just for its next turn.
       */
      followUp: boolean;
    }
  | {
      type: "stop";
    }
  | {
      type: "take_back";
    }
  | {
      type: "answer";
      id: string;
      answer: Answer;
    }
  | {
      type: "dismiss";
      ids: number[];
    }
  | {
      type: "complete";
      what: Completing;
      typed: string;
    }
  | {
      type: "earlier";
      before: string;
    }
  | {
      type: "sent";
      step: number;
      skip: number;
    }
  | {
      type: "sessions";
      everywhere: boolean;
    }
  | {
      type: "resume";
      path: string;
    }
  | {
      type: "tree";
    }
  | {
      type: "navigate";
      entry: string;
      summarize: boolean;
    }
  | {
      type: "fork";
      entry: string;
    }
  | {
      type: "label";
      entry: string;
      label: string;
    }
  | {
      type: "packages";
    }
  | {
      type: "search";
      words: string;
    }
  | {
      type: "inspect";
      source: string;
    }
  | {
      type: "install";
      source: string;
    }
  | {
      type: "update";
      source: string;
    }
  | {
      type: "consent";
      id: string;
      granted: string[] | null;
    }
  | {
      type: "remove";
      source: string;
    }
  | {
      type: "remove_server";
      name: string;
    }
  | {
      type: "describe";
      capability: string;
    }
  | {
      type: "grant";
      package: string;
      capability: string;
      place: Place;
    }
  | {
      type: "revoke";
      package: string;
      capability: string;
    };
/**
 * The user's answer. One that does not fit its question counts as [`Self::No`].
 */
export type Answer =
  | "yes"
  | "no"
  | {
      text: string;
    }
  | {
      index: number;
    }
  | {
      permission: Permission;
    };
/**
 * An answer to a [`PermissionPrompt`].
 */
export type Permission = "once" | "session" | "always" | "unconfined" | "no";
/**
 * What is being typed.
 */
export type Completing =
  | ("command" | "file")
  | {
      argument: string;
    };
/**
 * Where a grant holds.
 */
export type Place = "workspace" | "everywhere";
/**
 * A change to what the page shows. A new connection is first told everything.
 */
export type Update =
  | {
      type: "conversation";
      page: Page;
    }
  | {
      type: "appended";
      messages: Said[];
    }
  | {
      type: "reply";
      message: Message | null;
    }
  | {
      type: "reply_step";
      step: StreamEvent;
    }
  | {
      type: "call";
      id: string;
      result: ToolResult;
      isRunning: boolean;
    }
  | {
      type: "turn_ended";
    }
  | {
      type: "shell_output";
      text: string;
    }
  | {
      type: "retrying";
      cause: string | null;
    }
  | {
      type: "queued";
      queued: Queued;
    }
  | {
      type: "asked";
      question: Question;
    }
  | {
      type: "settled";
      id: string;
    }
  | {
      type: "decorated";
      decoration: Decoration;
    }
  | {
      type: "editor_text";
      text: string;
      insert: boolean;
    }
  | {
      type: "output";
      output: Output;
    }
  | {
      type: "status";
      status: Status;
    }
  | {
      type: "board";
      board: Board;
    }
  | {
      type: "steps";
      steps: Step[];
    }
  | {
      type: "replied";
      id: number;
      reply: Reply;
    }
  | {
      type: "failed";
      id: number;
      message: string;
      hint: string | null;
    }
  | {
      type: "ended";
    };
export type Message = shapes.Message;
export type StreamEvent = shapes.StreamEvent;
export type ToolResult = shapes.ToolResult;
/**
 * Something that the user must answer.
 */
export type Question = {
  /**
   * What to answer it by.
   */
  id: string;
} & Question1;
export type Question1 =
  | (PermissionRequest & {
      kind: "permission";
    })
  | {
      kind: "select";
      package: string;
      title: string;
      options: string[];
    }
  | {
      kind: "confirm";
      package: string;
      title: string;
      message: string;
    }
  | {
      kind: "input";
      package: string;
      title: string;
      placeholder: string;
    }
  | {
      kind: "editor";
      package: string;
      title: string;
      prefill: string;
    }
  | (Choice & {
      kind: "choice";
    })
  | (Field & {
      kind: "field";
    });
/**
 * Something that stays on the screen. Without its text or lines, it is cleared.
 */
export type Decoration =
  | {
      kind: "status";
      package: string;
      key: string;
      text: string | null;
    }
  | {
      kind: "widget";
      package: string;
      key: string;
      lines: string[] | null;
      placement: Placement;
    }
  | {
      kind: "title";
      package: string;
      text: string;
    }
  | {
      kind: "working";
      package: string;
      text: string | null;
    };
/**
 * Where a widget goes.
 */
export type Placement = "aboveEditor" | "belowEditor" | "header" | "footer";
/**
 * What a command has a front end show or do.
 */
export type Output =
  | {
      kind: "notice";
      level: Level;
      text: string;
    }
  | {
      kind: "facts";
      title: string;
      facts: [string, string][];
    }
  | {
      kind: "busy";
      what: string;
      is_over: boolean;
    }
  | {
      kind: "draft";
      text: string;
    }
  | {
      kind: "copy";
      text: string;
    }
  | {
      kind: "chosen_for_now";
    }
  | {
      kind: "theme";
      name: string;
    }
  | {
      kind: "keys";
    }
  | {
      kind: "quit";
    };
/**
 * How much a notice matters.
 */
export type Level = "info" | "warning" | "error";
/**
 * How hard a model should think.
 */
export type ThinkingLevel = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
export type Usage = shapes.Usage;
/**
 * The kinds of [`Step`].
 */
export type StepKind = "request" | "hook" | "tool" | "decision";
/**
 * How a [`Step`] went.
 */
export type StepState = ("running" | "failed" | "refused") | "done";
/**
 * What a call gives, under the call's own name. The others are just `done`.
 */
export type Reply =
  | {
      type: "done";
    }
  | {
      type: "complete";
      data: Item[];
    }
  | {
      type: "earlier";
      data: Page;
    }
  | {
      type: "sent";
      data: Sent;
    }
  | {
      type: "sessions";
      data: Saved[];
    }
  | {
      type: "tree";
      data: Node[];
    }
  | {
      type: "packages";
      data: Holder[];
    }
  | {
      type: "search";
      data: Found;
    }
  | {
      type: "inspect";
      data: Contents;
    }
  | {
      type: "describe";
      data: Right[];
    };
export type HolderKind = ("agent" | "mcp") | "user" | "project" | "loose";

export interface Protocol {
  call: Call;
  update: Update;
}
/**
 * A stretch of the current branch.
 */
export interface Page {
  messages: Said[];
  hasEarlier: boolean;
}
/**
 * A message, and the entry that holds it.
 */
export interface Said {
  id: string;
  message: Message;
}
/**
 * The text of the user's waiting messages.
 */
export interface Queued {
  steering: string[];
  followUp: string[];
}
/**
 * A request for more than has been granted, with what it is about.
 */
export interface PermissionRequest {
  /**
   * Who asks: a package's name, or `agent`.
   */
  principal: string;
  /**
   * What a yes would grant.
   */
  capabilities: string[];
  /**
   * The shell command that a yes would run, as it is, control characters included.
   */
  command: string | null;
  /**
   * All of that in plain words, safe to show; it may span lines.
   */
  message: string;
  /**
   * The answers to offer, in order. The last is [`Permission::No`].
   */
  answers: Permission[];
}
/**
 * A list to choose from.
 */
export interface Choice {
  title: string;
  /**
   * Shown under the title.
   */
  message: string;
  items: Item[];
  /**
   * The item to start at.
   */
  selected: number;
}
/**
 * One line of a list.
 */
export interface Item {
  label: string;
  /**
   * Some words about it, which may be none.
   */
  detail: string;
}
/**
 * A field to type in.
 */
export interface Field {
  title: string;
  prefill: string;
  placeholder: string;
  /**
   * What is typed must not be shown.
   */
  isSecret: boolean;
}
/**
 * The session at this moment.
 */
export interface Status {
  name: string | null;
  workspace: string;
  /**
   * As `provider/id`.
   */
  model: string | null;
  /**
   * None for a model that does not think.
   */
  thinking: ThinkingLevel | null;
  isRunning: boolean;
  isCompacting: boolean;
  isConfined: boolean;
  stats: Stats;
}
/**
 * What a session holds and has cost, on every branch.
 */
export interface Stats {
  sessionFile?: string | null;
  sessionId: string;
  userMessages: number;
  assistantMessages: number;
  toolCalls: number;
  toolResults: number;
  totalMessages: number;
  tokens: Tokens;
  /**
   * In US dollars.
   */
  cost: number;
  contextUsage?: ContextUsage | null;
  /**
   * The part that each package spent, on completions and subagents.
   */
  packages?: {
    [k: string]: Usage;
  };
}
/**
 * Tokens by kind.
 */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  total: number;
}
/**
 * How full the model's window is. That is unknown from a compaction until the next reply.
 */
export interface ContextUsage {
  tokens: number | null;
  contextWindow: number;
  percent: number | null;
}
/**
 * What every tab shows alike, and what a reload finds again.
 */
export interface Board {
  notices: Notice[];
  /**
   * What the session's start asks, such as whether the project is trusted.
   */
  questions: Question[];
  /**
   * The `!command` that is running.
   */
  shell: string | null;
  /**
   * What an install or an update is doing.
   */
  installing: string | null;
  review: Review | null;
  /**
   * Goes up when packages, grants, labels or sessions may have changed.
   */
  revision: number;
}
/**
 * Words from a package, or from `pinfold`.
 */
export interface Notice {
  id: number;
  package: string;
  level: Level;
  text: string;
}
/**
 * An install that waits for the user's consent.
 */
export interface Review {
  id: string;
  package: Contents;
  isUpdate: boolean;
  /**
   * Its code is not what its grants were given to.
   */
  codeChanged: boolean;
  /**
   * What needs a decision.
   */
  pending: Right[];
  kept: Right[];
  dropped: Right[];
  /**
   * What it could see and, with `net:`, send out.
   */
  couldSend: string[];
}
/**
 * What a package holds and asks for.
 */
export interface Contents {
  name: string;
  version: string | null;
  description: string | null;
  source: string;
  parts: PackagePart[];
  asks: Right[];
  /**
   * It declares no capabilities, and these were inferred from its code.
   */
  isProposed: boolean;
  warnings: string[];
}
/**
 * A tool, command, flag, hook, skill, script, prompt or theme of a package.
 */
export interface PackagePart {
  kind: string;
  name: string;
  description: string;
}
/**
 * A capability, in words.
 */
export interface Right {
  capability: string;
  /**
   * What it allows, to follow "it may".
   */
  meaning: string;
  /**
   * Whether `--yes` would accept it.
   */
  isOrdinary: boolean;
}
/**
 * A request to a model, a hook, a tool call or a decision of the policy.
 */
export interface Step {
  /**
   * Steps are numbered as they begin.
   */
  id: number;
  /**
   * The turn of the conversation that it fell in, from 1. None between turns.
   */
  turn: number | null;
  kind: StepKind;
  /**
   * Who acted: a package, an MCP server, `agent` or `subagent`.
   */
  package: string;
  /**
   * The model, the event, the tool, or what was tried.
   */
  title: string;
  /**
   * Why it failed, or else a request's tokens or the start of a call's arguments.
   */
  detail: string;
  /**
   * What allowed an act, or would have.
   */
  capability: string | null;
  /**
   * In milliseconds since 1970.
   */
  started: number;
  durationMs: number;
  state: StepState;
  /**
   * The timestamp of the reply that a request got.
   */
  reply: number | null;
}
/**
 * What a model was given.
 */
export interface Sent {
  systemPrompt: string;
  tools: Tool[];
  messages: Message[];
  /**
   * How many come before these.
   */
  earlier: number;
}
/**
 * A tool as the model sees it.
 */
export interface Tool {
  name: string;
  description: string;
  parameters: unknown;
}
/**
 * A session in a list.
 */
export interface Saved {
  id: string;
  path: string;
  name: string | null;
  /**
   * The start of the user's first message.
   */
  opening: string;
  workspace: string;
  /**
   * In milliseconds since 1970.
   */
  modified: number;
  messages: number;
}
/**
 * An entry of the tree that is worth going to. A parent comes before its children.
 */
export interface Node {
  id: string;
  /**
   * The position of the nearest ancestor that is listed.
   */
  parent: number | null;
  /**
   * `you`, `model`, `shell`, `package`, `branch summary`, `compaction`, or a tool's name.
   */
  speaker: string;
  text: string;
  label: string | null;
  isPrompt: boolean;
  isSummary: boolean;
  /**
   * Whether it is on the current branch.
   */
  isCurrent: boolean;
}
/**
 * The agent, a package or an MCP server, with what it holds beside what it has used.
 */
export interface Holder {
  name: string;
  kind: HolderKind;
  version: string | null;
  description: string | null;
  /**
   * As it was declared; for a server, its command or address.
   */
  source: string | null;
  /**
   * Why it does not load.
   */
  problem: string | null;
  /**
   * Whether it has code that runs, and so can be granted something.
   */
  canHold: boolean;
  rights: Holding[];
  /**
   * What a server is doing, in the words of `/mcp`.
   */
  state: string | null;
  /**
   * A server's tools and commands, as it last listed them.
   */
  parts: PackagePart[];
}
/**
 * A capability that was granted, asked for, used or refused.
 */
export interface Holding {
  right: Right;
  isGranted: boolean;
  /**
   * Whether its holder may do this with no grant of it.
   */
  isDefault: boolean;
  /**
   * How often, by the audit log.
   */
  used: number;
  refused: number;
  /**
   * The latest acts, newest first.
   */
  latest: string[];
}
/**
 * What a search found.
 */
export interface Found {
  offers: Offer[];
  /**
   * Why the registry's part is missing.
   */
  problem: string | null;
}
/**
 * A package that can be installed.
 */
export interface Offer {
  source: string;
  version: string;
  description: string;
}

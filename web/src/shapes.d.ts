// Pi's own objects, as session files hold them. A file may hold other roles and blocks, which are passed over.

export type Json = Record<string, unknown>;

export interface ToolCall {
  type: "toolCall";
  id: string;
  name: string;
  arguments: Json | null;
}

export type Part =
  | { type: "text"; text: string }
  | { type: "image"; data: string; mimeType: string }
  | { type: "thinking"; thinking: string; redacted?: boolean }
  | ToolCall;

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost: { total: number };
}

export interface ToolResult {
  content: Part[];
  details?: Json | null;
  isError?: boolean;
  durationMs?: number;
}

export interface AssistantMessage {
  role: "assistant";
  content: Part[];
  model: string;
  usage: Usage;
  stopReason: string;
  errorMessage?: string;
  timestamp: number;
}

export interface ShellMessage {
  role: "bashExecution";
  command: string;
  output: string;
  exitCode?: number;
  cancelled: boolean;
  excludeFromContext?: boolean;
}

export type Message =
  | { role: "user"; content: string | Part[] }
  | AssistantMessage
  | ({ role: "toolResult"; toolCallId: string; toolName: string } & ToolResult)
  | ShellMessage
  | { role: "custom"; customType: string; content: string | Part[]; display: boolean; package?: unknown }
  | { role: "branchSummary"; summary: string }
  | { role: "compactionSummary"; summary: string; tokensBefore: number };

export type StreamEvent = { contentIndex: number } & (
  | { type: "text_start" | "thinking_start" | "toolcall_delta" }
  | { type: "text_delta" | "thinking_delta"; delta: string }
  | { type: "text_end" | "thinking_end"; content: string }
  | { type: "toolcall_start"; id: string; toolName: string }
  | { type: "toolcall_end"; toolCall: ToolCall }
);

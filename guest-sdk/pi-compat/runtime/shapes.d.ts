// What the interface passes on in Pi's own JSON, as Pi's packages declare it.

import type { Api, Model as PiModel } from "@earendil-works/pi-ai";

export type { AssistantMessageEvent as StreamEvent, Usage } from "@earendil-works/pi-ai";
export type { SessionEntry as Entry } from "@earendil-works/pi-coding-agent";

export type Json = unknown;
export type Model = PiModel<Api>;
export type Message = object;
export type Part = object;
export type ToolResult = object;
export type Theme = object;
export type Summary = object;
export type ShellResult = object;

// What the interface passes on in Pi's own JSON.

import type { Json } from "./registry.ts";

type Fields = { [key: string]: Json | undefined };

export type { Json };
export type Message = Fields;
export type Part = Fields;
export type Entry = Fields;
export type Model = Fields;
export type ToolResult = Fields;
export type StreamEvent = Fields;
export type Usage = Fields;
export type Theme = Fields;
export type Summary = Fields;
export type ShellResult = Fields;

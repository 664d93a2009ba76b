// Made by `scripts/generate` from `host/interface`. Do not edit.

import type * as shapes from "./shapes.d.ts";

export interface Requests {
  "ui.notify": {
    parameters: UiNotify;
    result: null;
    update: never;
    input: never;
  };
  "ui.status": {
    parameters: UiStatus;
    result: null;
    update: never;
    input: never;
  };
  "ui.widget": {
    parameters: UiWidget;
    result: null;
    update: never;
    input: never;
  };
  "ui.title": {
    parameters: UiTitle;
    result: null;
    update: never;
    input: never;
  };
  "ui.working": {
    parameters: UiWorking;
    result: null;
    update: never;
    input: never;
  };
  "ui.info": {
    parameters: UiInfo;
    result: FrontEnd;
    update: never;
    input: never;
  };
  "ui.theme": {
    parameters: UiTheme;
    result: Theme | null;
    update: never;
    input: never;
  };
  "ui.confirm": {
    parameters: UiConfirm;
    result: boolean;
    update: never;
    input: never;
  };
  "ui.select": {
    parameters: UiSelect;
    result: string | null;
    update: never;
    input: never;
  };
  "ui.input": {
    parameters: UiInput;
    result: string | null;
    update: never;
    input: never;
  };
  "ui.editor": {
    parameters: UiEditor;
    result: string | null;
    update: never;
    input: never;
  };
  "ui.custom": {
    parameters: UiCustom;
    result: null;
    update: ComponentInput;
    input: Frame;
  };
  /** Needs `terminal`. */
  "ui.get_editor_text": {
    parameters: UiGetEditorText;
    result: string;
    update: never;
    input: never;
  };
  /** Needs `terminal`. */
  "ui.set_editor_text": {
    parameters: UiSetEditorText;
    result: null;
    update: never;
    input: never;
  };
  "ui.themes": {
    parameters: UiThemes;
    result: string[];
    update: never;
    input: never;
  };
  /** Needs `terminal`. */
  "ui.set_theme": {
    parameters: UiSetTheme;
    result: null;
    update: never;
    input: never;
  };
  "ui.spinner": {
    parameters: UiSpinner;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `terminal`. */
  "ui.show_working": {
    parameters: UiShowWorking;
    result: null;
    update: never;
    input: never;
  };
  "ui.thinking_label": {
    parameters: UiThinkingLabel;
    result: null;
    update: never;
    input: never;
  };
  "ui.expand_tools": {
    parameters: UiExpandTools;
    result: boolean;
    update: never;
    input: never;
  };
  "ui.alert": {
    parameters: UiAlert;
    result: null;
    update: never;
    input: never;
  };
  "ui.redraw": {
    parameters: UiRedraw;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `terminal`. */
  "ui.float": {
    parameters: UiFloat;
    result: null;
    update: ComponentInput;
    input: Layers;
  };
  /** Needs `terminal` and `steer`. */
  "ui.replace_editor": {
    parameters: UiReplaceEditor;
    result: null;
    update: EditorInput;
    input: EditorOrder;
  };
  /** Needs `terminal`. */
  "ui.suggest": {
    parameters: UiSuggest;
    result: Suggestions;
    update: never;
    input: never;
  };
  "state.get": {
    parameters: StateGet;
    result: shapes.Json;
    update: never;
    input: never;
  };
  "state.set": {
    parameters: StateSet;
    result: null;
    update: never;
    input: never;
  };
  "state.keys": {
    parameters: StateKeys;
    result: string[];
    update: never;
    input: never;
  };
  "config.get": {
    parameters: ConfigGet;
    result: shapes.Json;
    update: never;
    input: never;
  };
  "config.flag": {
    parameters: ConfigFlag;
    result: shapes.Json;
    update: never;
    input: never;
  };
  "config.settings": {
    parameters: ConfigSettings;
    result: Record<string, shapes.Json>;
    update: never;
    input: never;
  };
  "grants.has": {
    parameters: GrantsHas;
    result: boolean;
    update: never;
    input: never;
  };
  "grants.list": {
    parameters: GrantsList;
    result: string[];
    update: never;
    input: never;
  };
  /** Needs that capability. */
  "grants.require": {
    parameters: GrantsRequire;
    result: null;
    update: never;
    input: never;
  };
  "grants.offer": {
    parameters: GrantsOffer;
    result: boolean;
    update: never;
    input: never;
  };
  "events.emit": {
    parameters: EventsEmit;
    result: null;
    update: never;
    input: never;
  };
  "registry.remove": {
    parameters: RegistryRemove;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `model`. */
  "model.complete": {
    parameters: ModelComplete;
    result: Completion;
    update: StreamEvent;
    input: never;
  };
  "model.list": {
    parameters: ModelList;
    result: Model[];
    update: never;
    input: never;
  };
  /** Needs `net:` for the host and each address. */
  "net.lookup": {
    parameters: NetLookup;
    result: string[];
    update: never;
    input: never;
  };
  /** Needs `net:` for the host, the port and the address. */
  "net.connect": {
    parameters: NetConnect;
    result: null;
    update: SocketNews;
    input: SocketOrder;
  };
  /** Needs `net:localhost`, with no port. */
  "net.listen": {
    parameters: NetListen;
    result: null;
    update: ServerNews;
    input: boolean;
  };
  "net.accept": {
    parameters: NetAccept;
    result: null;
    update: SocketNews;
    input: SocketOrder;
  };
  /** Needs `read:` for the path. */
  "file.status": {
    parameters: FileStatus;
    result: FileFacts;
    update: never;
    input: never;
  };
  /** Needs `write:` for the path. */
  "file.set_mode": {
    parameters: FileSetMode;
    result: null;
    update: never;
    input: never;
  };
  "time.offset": {
    parameters: TimeOffset;
    result: number;
    update: never;
    input: never;
  };
  "time.zone": {
    parameters: TimeZone;
    result: ZoneNames;
    update: never;
    input: never;
  };
  "node.call": {
    parameters: NodeCall;
    result: shapes.Json;
    update: never;
    input: never;
  };
  /** Needs `exec:<program>`. */
  "process.exec": {
    parameters: ProcessExec;
    result: Outcome;
    update: never;
    input: never;
  };
  /** Needs `exec:<program>`. */
  "process.spawn": {
    parameters: ProcessSpawn;
    result: Ending;
    update: ProcessNews;
    input: ProcessOrder;
  };
  /** Needs `exec:<program>`. */
  "process.pty": {
    parameters: ProcessPty;
    result: Ending;
    update: ProcessNews;
    input: ProcessOrder;
  };
  /** Needs `terminal` and `exec:<program>`. */
  "process.interact": {
    parameters: ProcessInteract;
    result: Ending;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.send_message": {
    parameters: AgentSendMessage;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.send_custom": {
    parameters: AgentSendCustom;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `tool:<name>`, unless the tool is its own. */
  "agent.call_tool": {
    parameters: AgentCallTool;
    result: ToolOutput;
    update: never;
    input: never;
  };
  "agent.tools": {
    parameters: AgentTools;
    result: Tool[];
    update: never;
    input: never;
  };
  /** Needs `steer`, unless only its own tools change. */
  "agent.set_tools": {
    parameters: AgentSetTools;
    result: null;
    update: never;
    input: never;
  };
  "agent.commands": {
    parameters: AgentCommands;
    result: Command[];
    update: never;
    input: never;
  };
  /** Needs `conversation`. */
  "agent.system_prompt": {
    parameters: AgentSystemPrompt;
    result: string;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.set_model": {
    parameters: AgentSetModel;
    result: boolean;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.set_thinking": {
    parameters: AgentSetThinking;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.abort": {
    parameters: AgentAbort;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.shutdown": {
    parameters: AgentShutdown;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.reload": {
    parameters: AgentReload;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "agent.compact": {
    parameters: AgentCompact;
    result: null;
    update: never;
    input: never;
  };
  "agent.wait_idle": {
    parameters: AgentWaitIdle;
    result: null;
    update: never;
    input: never;
  };
  "session.info": {
    parameters: SessionInfo;
    result: SessionState;
    update: never;
    input: never;
  };
  "session.entries": {
    parameters: SessionEntries;
    result: Entry[];
    update: never;
    input: never;
  };
  "session.append": {
    parameters: SessionAppend;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "session.write": {
    parameters: SessionWrite;
    result: string | null;
    update: never;
    input: never;
  };
  "session.add_usage": {
    parameters: SessionAddUsage;
    result: null;
    update: never;
    input: never;
  };
  "session.set_name": {
    parameters: SessionSetName;
    result: null;
    update: never;
    input: never;
  };
  "session.set_label": {
    parameters: SessionSetLabel;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "session.new": {
    parameters: SessionNew;
    result: Move;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "session.fork": {
    parameters: SessionFork;
    result: Move;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "session.navigate": {
    parameters: SessionNavigate;
    result: Move;
    update: never;
    input: never;
  };
  /** Needs `steer`. */
  "session.switch": {
    parameters: SessionSwitch;
    result: Move;
    update: never;
    input: never;
  };
  /** Needs `subagent`. */
  "subagent.definitions": {
    parameters: SubagentDefinitions;
    result: AgentDefinition[];
    update: never;
    input: never;
  };
  /** Needs `subagent`. */
  "subagent.start": {
    parameters: SubagentStart;
    result: string;
    update: never;
    input: never;
  };
  /** Needs `subagent`. */
  "subagent.converse": {
    parameters: SubagentConverse;
    result: null;
    update: shapes.Json;
    input: ChildOrder;
  };
  /** Needs `subagent`. */
  "subagent.watch": {
    parameters: SubagentWatch;
    result: Report;
    update: Report;
    input: never;
  };
  /** Needs `subagent`. */
  "subagent.steer": {
    parameters: SubagentSteer;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `subagent`. */
  "subagent.resume": {
    parameters: SubagentResume;
    result: null;
    update: never;
    input: never;
  };
  /** Needs `subagent`. */
  "subagent.abort": {
    parameters: SubagentAbort;
    result: null;
    update: never;
    input: never;
  };
}

export interface Events {
  session_start: {
    payload: SessionStart;
    answer: never;
  };
  session_shutdown: {
    payload: SessionShutdown;
    answer: never;
  };
  resources_discover: {
    payload: ResourcesDiscover;
    answer: ResourcePaths;
  };
  package_event: {
    payload: PackageEvent;
    answer: never;
  };
  ui_prompt_start: {
    payload: UiPromptStart;
    answer: never;
  };
  ui_prompt_end: {
    payload: UiPromptEnd;
    answer: never;
  };
  session_info_changed: {
    payload: SessionInfoChanged;
    answer: never;
  };
  session_before_switch: {
    payload: SessionBeforeSwitch;
    answer: Veto;
  };
  session_before_fork: {
    payload: SessionBeforeFork;
    answer: Veto;
  };
  /** Needs `conversation` or `steer`. */
  session_before_tree: {
    payload: SessionBeforeTree;
    answer: TreeAnswer;
  };
  session_tree: {
    payload: SessionTree;
    answer: never;
  };
  /** Needs `conversation` or `steer`. */
  session_before_compact: {
    payload: SessionBeforeCompact;
    answer: CompactionAnswer;
  };
  session_compact: {
    payload: SessionCompact;
    answer: never;
  };
  session_compact_failed: {
    payload: SessionCompactFailed;
    answer: never;
  };
  model_select: {
    payload: ModelSelect;
    answer: never;
  };
  thinking_level_select: {
    payload: ThinkingLevelSelect;
    answer: never;
  };
  /** Needs `conversation` or `steer`. */
  input: {
    payload: Input;
    answer: InputAnswer;
  };
  /** Needs `conversation` or `steer`. */
  before_agent_start: {
    payload: BeforeAgentStart;
    answer: StartAnswer;
  };
  /** Needs `conversation` or `steer`. */
  context: {
    payload: Context;
    answer: ContextAnswer;
  };
  /** Needs `conversation` or `steer`. */
  context_with_system: {
    payload: ContextWithSystem;
    answer: ContextAnswer;
  };
  /** Needs `tool:<name>` for the tool concerned. */
  user_bash: {
    payload: UserBash;
    answer: UserBashAnswer;
  };
  /** Needs `conversation` or `steer`. */
  before_provider_request: {
    payload: BeforeProviderRequest;
    answer: PayloadAnswer;
  };
  /** Needs `conversation` or `steer`. */
  before_provider_headers: {
    payload: BeforeProviderHeaders;
    answer: HeadersAnswer;
  };
  /** Needs `conversation`. */
  after_provider_response: {
    payload: AfterProviderResponse;
    answer: never;
  };
  /** Needs `conversation`. */
  provider_stream_event: {
    payload: ProviderStreamEvent;
    answer: never;
  };
  /** Needs `provider`. */
  provider_account: {
    payload: ProviderAccount;
    answer: AccountAnswer;
  };
  agent_start: {
    payload: AgentStart;
    answer: never;
  };
  agent_end: {
    payload: AgentEnd;
    answer: never;
  };
  /** Needs `conversation` or `steer`. */
  agent_before_settle: {
    payload: AgentBeforeSettle;
    answer: SettleAnswer;
  };
  agent_settled: {
    payload: AgentSettled;
    answer: never;
  };
  turn_start: {
    payload: TurnStart;
    answer: never;
  };
  turn_end: {
    payload: TurnEnd;
    answer: never;
  };
  /** Needs `conversation`. */
  message_start: {
    payload: MessageStart;
    answer: never;
  };
  /** Needs `conversation`. */
  message_update: {
    payload: MessageUpdate;
    answer: never;
  };
  /** Needs `conversation` or `steer`. */
  message_end: {
    payload: MessageEnd;
    answer: MessageAnswer;
  };
  /** Needs `conversation`, except for its own tools. */
  tool_execution_start: {
    payload: ToolExecutionStart;
    answer: never;
  };
  /** Needs `conversation`, except for its own tools. */
  tool_execution_update: {
    payload: ToolExecutionUpdate;
    answer: never;
  };
  /** Needs `conversation`, except for its own tools. */
  tool_execution_end: {
    payload: ToolExecutionEnd;
    answer: never;
  };
  /** Needs `conversation`, except for its own tools. */
  render_tool_call: {
    payload: RenderToolCall;
    answer: string[];
  };
  /** Needs `conversation`, except for its own tools. */
  render_tool_result: {
    payload: RenderToolResult;
    answer: string[];
  };
  /** Needs `conversation` or `steer`. */
  render_message: {
    payload: RenderMessage;
    answer: string[];
  };
  render_entry: {
    payload: RenderEntry;
    answer: string[];
  };
  /** Needs `terminal`. */
  transform_markdown: {
    payload: TransformMarkdown;
    answer: string;
  };
  /** Needs `terminal`. */
  complete_editor: {
    payload: CompleteEditor;
    answer: Suggestions;
  };
  /** Needs `terminal`. */
  shortcut: {
    payload: Shortcut;
    answer: never;
  };
  theme_change: {
    payload: ThemeChange;
    answer: never;
  };
  /** Needs `terminal`. */
  terminal_input: {
    payload: TerminalInput;
    answer: KeyAnswer;
  };
}

/** Shows a notice. */
export type UiNotify = {
  message: string;
  level?: Level | null;
};

/** How much a notice matters. */
export type Level = "info" | "warning" | "error";

/** Sets one item of the status line. */
export type UiStatus = {
  key: string;
  /** None clears the item. */
  text?: string | null;
};

/** Sets a block of lines that stays on the screen. */
export type UiWidget = {
  key: string;
  /** None clears the block. Of their escape codes, only colours and styles are drawn. */
  lines?: string[] | null;
  placement?: Placement | null;
};

/** Where a widget goes. */
export type Placement = "aboveEditor" | "belowEditor" | "header" | "footer";

/** Sets the window's title. */
export type UiTitle = {
  title: string;
};

/** Replaces the words shown while the agent works. */
export type UiWorking = {
  /** None brings back the usual ones. */
  message?: string | null;
};

/** Describes the front end. */
export type UiInfo = Record<string, never>;

/** The theme of that name, or the one in use, if the front end has any. */
export type UiTheme = {
  name?: string | null;
};

/** Asks for yes or no. With no user, or once the time is up, the answer is no. */
export type UiConfirm = {
  title: string;
  message?: string | null;
  timeoutMs?: number | null;
};

/** Asks for one of the options; none if the user declines. */
export type UiSelect = {
  title: string;
  options?: string[];
  timeoutMs?: number | null;
};

/** Asks for a line of text; none if the user declines. */
export type UiInput = {
  title: string;
  placeholder?: string | null;
  timeoutMs?: number | null;
};

/** Asks for several lines of text; none if the user declines. */
export type UiEditor = {
  title: string;
  prefill?: string | null;
  timeoutMs?: number | null;
};

/** Shows the guest's own component, until the user dismisses it or the request is dropped. The first update is its size. */
export type UiCustom = {
  /** Whether it floats over the conversation, and leaves the editor in its place. */
  overlay?: boolean | null;
};

/** What a component looks like now. */
export type Frame = {
  /** Of their escape codes, only colours and styles are drawn. */
  lines: string[];
};

/** The text in the editor. */
export type UiGetEditorText = Record<string, never>;

/** Replaces the text in the editor. */
export type UiSetEditorText = {
  text: string;
  /** Adds the text at the cursor instead. */
  insert?: boolean | null;
};

/** The names of the themes. */
export type UiThemes = Record<string, never>;

/** Selects a theme until Pinfold exits. Permission prompts keep the user's own. */
export type UiSetTheme = {
  /** A name, or the JSON of a theme file. */
  theme: shapes.Json;
};

/** Replaces the spinner. */
export type UiSpinner = {
  /** None brings back the usual ones. Each is cut to 12 columns. */
  frames?: string[] | null;
  intervalMs?: number | null;
};

/** Hides or shows the words and the spinner that say that the agent works. */
export type UiShowWorking = {
  visible: boolean;
};

/** Replaces the words that stand for folded thinking. */
export type UiThinkingLabel = {
  label?: string | null;
};

/** Folds or unfolds tools' output if told which, and says whether it is unfolded. */
export type UiExpandTools = {
  expanded?: boolean | null;
};

/** Has the terminal show a desktop notification, or without a body ring its bell. */
export type UiAlert = {
  title?: string | null;
  body?: string | null;
};

/** Has the package's renderers called again for what is in view. */
export type UiRedraw = Record<string, never>;

/** Floats framed blocks over the screen, until the user dismisses them or the request is dropped. */
export type UiFloat = Record<string, never>;

/** All that a package has floating, the lowest first. */
export type Layers = {
  layers: Layer[];
  /** Whether they get the keys, and not the editor. */
  hasFocus: boolean;
};

/** One floating block. Its place and width count its frame, which takes four columns and two rows. */
export type Layer = {
  row: number;
  column: number;
  width: number;
  /** Of their escape codes, only colours and styles are drawn. */
  lines: string[];
};

/** Takes the editor's place until the request is dropped. */
export type UiReplaceEditor = Record<string, never>;

/** What a package's editor looks like now, and what the user did in it. */
export type EditorOrder = {
  lines: string[];
  /** What it holds, or with `submit` and `followUp` what is sent. */
  text: string;
  action?: EditorAction | null;
};

/** A command or `!` line that the user did not type as it is sent must be confirmed. */
export type EditorAction = "submit" | "followUp" | "interrupt" | "exit";

/** What Pinfold's editor would suggest. Paths are among it only with `read:.`. */
export type UiSuggest = {
  /** The text before the cursor. */
  before: string;
  /** Whether the user pressed Tab. */
  forced: boolean;
};

/** The value under a key, or null. */
export type StateGet = {
  scope: Scope;
  key?: string;
};

/** How long a value lasts, and where it is seen. */
export type Scope = "session" | "workspace" | "user";

/** Stores a value under a key. */
export type StateSet = {
  scope: Scope;
  key?: string;
  /** Null removes the key. */
  value?: shapes.Json;
};

/** The keys that hold a value. */
export type StateKeys = {
  scope: Scope;
};

/** The contents of `config/<package name>.json`, or null. */
export type ConfigGet = Record<string, never>;

/** The value of one of the package's flags: a boolean, a string or null. */
export type ConfigFlag = {
  name: string;
};

/** Those of the user's settings that packages may read, as `settings.json` has them. */
export type ConfigSettings = Record<string, never>;

/** Whether the package holds a capability. Nothing is shown or recorded. */
export type GrantsHas = {
  capability: string;
};

/** The package's capabilities. */
export type GrantsList = Record<string, never>;

/** Fails as any refusal does, unless the package holds a capability or the user now grants it. */
export type GrantsRequire = {
  capability: string;
};

/** Offers the user the grant that a refused act lacked, and says whether the act is now allowed. */
export type GrantsOffer = {
  /** A path that it could not read. */
  read?: string | null;
  /** One that it could not write. */
  write?: string | null;
  /** An address that it could not reach. */
  url?: string | null;
};

/** Sends an event to the other packages that listen on a channel. Each gets it only if one of the two holds `events:` for the other. */
export type EventsEmit = {
  channel: string;
  data?: shapes.Json;
};

/** Takes back something that a resident has registered. */
export type RegistryRemove = {
  /** `tool`, `command`, `hook` or `provider`. */
  kind: string;
  name: string;
};

/** Makes one completion, of `messages` and then `text`, within the package's budget. */
export type ModelComplete = {
  /** `provider/id`; none for the session's model. */
  model?: string | null;
  /** The system prompt. */
  system?: string | null;
  text?: string | null;
  messages?: Message[] | null;
  tools?: ToolDeclaration[] | null;
  maxTokens?: number | null;
  temperature?: number | null;
  thinking?: ThinkingLevel | null;
  /** Whether to yield the reply as it comes. */
  stream?: boolean | null;
};

/** A message, as a session file has it. */
export type Message = shapes.Message;

/** A tool that a completion may ask for. The host does not run it. */
export type ToolDeclaration = {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: shapes.Json;
};

/** How hard a model should think. */
export type ThinkingLevel = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

/** The models that can be used. */
export type ModelList = Record<string, never>;

/** The addresses of a host. */
export type NetLookup = {
  /** A domain name in small letters. */
  host: string;
};

/** Opens a TCP connection, past any proxy. It ends when both sides have closed, or the request is dropped. */
export type NetConnect = {
  /** As in a URL. */
  host: string;
  port: number;
};

/** What to do with a connection. Each order is answered with `done`. */
export type SocketOrder = {
  /** Begins TLS, with a server that the system trusts under this name. */
  secure?: string | null;
  /** In base64. */
  write?: string;
  end?: boolean;
};

/** Listens on the loopback address, until it is sent anything or the request is dropped. */
export type NetListen = {
  /** 0 for any that is free. */
  port: number;
};

/** Takes a connection that `net.listen` announced, and goes on as `net.connect` does. */
export type NetAccept = {
  connection: number;
};

/** What `stat` says of a file besides its size and times. Links are followed. */
export type FileStatus = {
  path: string;
};

/** Sets a file's permissions. Its owner can always read it, and the set-id bits stay off. */
export type FileSetMode = {
  path: string;
  mode: number;
};

/** A time zone's lead over UTC at a moment, in seconds. */
export type TimeOffset = {
  /** In seconds since 1970. */
  at: number;
  /** Such as `Europe/Paris`; none for the user's. */
  zone?: string | null;
};

/** What a time zone is called. */
export type TimeZone = {
  at: number;
  zone?: string | null;
};

/** For the script engine: an operation of SQLite, cryptography or Brotli, run in the package's own sandbox. */
export type NodeCall = {
  name: string;
  parameters: shapes.Json;
};

/** Runs a program to its end. */
export type ProcessExec = {
  /** Its name, as granted. */
  program: string;
  /** No shell reads them. */
  arguments?: string[] | null;
  /** Where it starts; none for the workspace. */
  folder?: string | null;
  /** Variables to add. */
  environment?: Record<string, string> | null;
  /** When to end it. */
  timeoutMs?: number | null;
  /** In base64. */
  stdin?: string | null;
};

/** Starts a program. The first update is its `pid`, and dropping the request ends it. */
export type ProcessSpawn = {
  /** Its name, as granted. */
  program: string;
  /** No shell reads them. */
  arguments?: string[] | null;
  /** Where it starts; none for the workspace. */
  folder?: string | null;
  /** Variables to add. */
  environment?: Record<string, string> | null;
  /** When to end it. */
  timeoutMs?: number | null;
};

/** What to do to a running program. */
export type ProcessOrder = {
  /** More input, in base64. */
  stdin?: string;
  closeStdin?: boolean;
  /** Such as 15. */
  signal?: number | null;
};

/** The same on a pseudo-terminal that the user does not see. All that it writes comes as `stdout`. */
export type ProcessPty = {
  /** Its name, as granted. */
  program: string;
  /** No shell reads them. */
  arguments?: string[] | null;
  /** Where it starts; none for the workspace. */
  folder?: string | null;
  /** Variables to add. */
  environment?: Record<string, string> | null;
  /** When to end it. */
  timeoutMs?: number | null;
  columns: number;
  rows: number;
};

/** Runs a program to its end with the user's terminal, through a pseudo-terminal of its own. */
export type ProcessInteract = {
  /** Its name, as granted. */
  program: string;
  /** No shell reads them. */
  arguments?: string[] | null;
  /** Where it starts; none for the workspace. */
  folder?: string | null;
  /** Variables to add. */
  environment?: Record<string, string> | null;
  /** When to end it. */
  timeoutMs?: number | null;
};

/** Sends the model a message as the user would, and starts a turn if the agent is idle. */
export type AgentSendMessage = {
  content: TextOrParts;
  deliverAs?: Delivery | null;
};

/** Plain text, or parts. */
export type TextOrParts = string | Part[];

/** A part of a message: `{type: "text", text}` or `{type: "image", data, mimeType}`. */
export type Part = shapes.Part;

/** When a message reaches a busy agent. */
export type Delivery = "steer" | "followUp" | "nextTurn";

/** Adds a message of the package's own type. */
export type AgentSendCustom = {
  customType: string;
  content: TextOrParts;
  /** Whether the user sees it. */
  display?: boolean | null;
  /** Kept in the session; the model does not see it. */
  details?: shapes.Json;
  deliverAs?: Delivery | null;
  /** Whether it starts a turn if the agent is idle. */
  triggerTurn?: boolean | null;
};

/** Calls a tool through every hook and gate. */
export type AgentCallTool = {
  name: string;
  arguments: shapes.Json;
};

/** The tools that the user left available. */
export type AgentTools = Record<string, never>;

/** Offers the model just these tools, of those that the user left available. */
export type AgentSetTools = {
  names: string[];
};

/** The extensions' commands, the prompt templates and the skills. */
export type AgentCommands = Record<string, never>;

/** The system prompt. */
export type AgentSystemPrompt = Record<string, never>;

/** Selects a model for this session, and says whether that was done. */
export type AgentSetModel = {
  /** `provider/id`. */
  model: string;
};

/** Selects a thinking level for this session. */
export type AgentSetThinking = {
  level: ThinkingLevel;
};

/** Stops the run under way. */
export type AgentAbort = Record<string, never>;

/** Asks the front end to quit. */
export type AgentShutdown = Record<string, never>;

/** Does what `/reload` does. */
export type AgentReload = Record<string, never>;

/** Starts a compaction. */
export type AgentCompact = {
  customInstructions?: string | null;
};

/** Ends once the agent is idle. */
export type AgentWaitIdle = Record<string, never>;

/** The session at this moment. */
export type SessionInfo = Record<string, never>;

/** The entries, oldest first. Without `conversation`, only the package's own. */
export type SessionEntries = {
  /** Only those of the current branch. */
  branch?: boolean | null;
};

/** Adds an entry of the package's own type, which the model does not see. */
export type SessionAppend = {
  customType: string;
  data?: shapes.Json;
};

/** Adds an entry that the model reads, or that changes what it reads, and gives the new leaf's id. */
export type SessionWrite = {
  /** Of type `message`, `custom_message`, `compaction`, `branch_summary` or `context_edit`, without `id`. With none, the leaf only moves. */
  entry?: Entry | null;
  /** The entry to go on from, if not the leaf; empty for the very start. */
  parentId?: string | null;
};

/** An entry of the session file. */
export type Entry = shapes.Entry;

/** Adds to the session's totals what the package spent on models by itself. */
export type SessionAddUsage = {
  provider: string;
  model: string;
  usage: Usage;
};

/** The tokens and the cost of a request. */
export type Usage = shapes.Usage;

/** Names the session. */
export type SessionSetName = {
  name: string;
};

/** Labels an entry. */
export type SessionSetLabel = {
  entryId: string;
  /** None clears it. */
  label?: string | null;
};

/** Starts an empty session. */
export type SessionNew = {
  /** The file that it follows on from. */
  parentSession?: string | null;
};

/** Starts a new session with all that came before one of the user's prompts. */
export type SessionFork = {
  entryId: string;
};

/** Goes on from another entry of this session. */
export type SessionNavigate = {
  targetId: string;
  /** Whether to take along a summary of the branch that is left. */
  summarize?: boolean | null;
  customInstructions?: string | null;
};

/** Continues another of this workspace's sessions. */
export type SessionSwitch = {
  path: string;
};

/** The agents that `agents/*.md` define, in the agent directory and in a trusted `.pinfold/`. */
export type SubagentDefinitions = Record<string, never>;

/** Starts a child, which sees none of its parent's conversation, and gives its id. */
export type SubagentStart = {
  /** Its first message. */
  task: string;
  /** `provider/id`; none for the parent's model. */
  model?: string | null;
  /** Added to its system prompt. */
  instructions?: string | null;
  /** Narrows the parent's tools. */
  tools?: string[] | null;
  /** Whether it works in a git worktree of its own. */
  worktree?: boolean | null;
  /** Whether it goes on after the call that started it. */
  background?: boolean | null;
};

/** Starts a child whose tools have the package's grants, not the agent's. It yields the events of `--mode json`, and ends once it is closed and has no task left. */
export type SubagentConverse = {
  model?: string | null;
  thinking?: ThinkingLevel | null;
  instructions?: string | null;
  tools?: string[] | null;
  /** Where its tools start, if not in the workspace. */
  folder?: string | null;
};

/** What to do with a child. */
export type ChildOrder = {
  /** A task, which waits for those before it. */
  prompt?: string | null;
  /** A message for the run under way. */
  steer?: string | null;
  abort?: boolean;
  close?: boolean;
};

/** Reports once a child has stopped, or the time is up. */
export type SubagentWatch = {
  id: string;
  timeoutMs?: number | null;
};

/** Gives a running child a message. */
export type SubagentSteer = {
  id: string;
  text?: string;
};

/** Gives a stopped child another task, with its conversation so far. */
export type SubagentResume = {
  id: string;
  task?: string;
};

/** Stops a child. */
export type SubagentAbort = {
  id: string;
};

/** Files or folders. Only what the package may read itself is loaded. */
export type ResourcePaths = {
  skillPaths?: string[];
  promptPaths?: string[];
  themePaths?: string[];
};

/** A hook's say in a change of session. It counts with `steer`. */
export type Veto = {
  cancel?: boolean | null;
};

/** A hook's say in a move in the tree. It counts with `steer`. */
export type TreeAnswer = {
  cancel?: boolean | null;
  /** Used if the user wants a summary. */
  summary?: Summary | null;
};

/** `{summary, details?}`, and for a compaction perhaps `firstKeptEntryId`. */
export type Summary = shapes.Summary;

/** A hook's say in a compaction. It counts with `steer`. */
export type CompactionAnswer = {
  cancel?: boolean | null;
  /** Used in place of the model's summary. */
  compaction?: Summary | null;
};

/** What becomes of a prompt: `transform` needs `text`. It counts with `steer`. */
export type InputAnswer = {
  action: InputAnswerAction;
  text?: string;
  images?: Part[] | null;
};

/** The kinds of `InputAnswer`. */
export type InputAnswerAction = "continue" | "transform" | "handled";

/** Changes to one run. They count with `steer`. */
export type StartAnswer = {
  systemPrompt?: string | null;
  /** Added after the user's. */
  message?: AgentSendCustom | null;
  /** More of them. */
  messages?: AgentSendCustom[];
};

/** The messages to send instead. They count with `steer`, and the session keeps its own. */
export type ContextAnswer = {
  messages?: Message[] | null;
};

/** With a result, the command is not run. */
export type UserBashAnswer = {
  result?: ShellResult | null;
};

/** The end of a shell command: `{output, exitCode, cancelled?, truncated?}`. */
export type ShellResult = shapes.ShellResult;

/** The body to send instead. It counts with `steer`, and may name no address or key. */
export type PayloadAnswer = {
  payload?: shapes.Json;
};

/** The headers to send instead. They count with `steer`, and may name no address or key. */
export type HeadersAnswer = {
  headers?: Record<string, string> | null;
};

/** The key for a request that the host makes, if the user has signed in. */
export type AccountAnswer = {
  apiKey?: string | null;
};

/** With `steer`, a hook that has added a message may have the model answer it. */
export type SettleAnswer = {
  continue?: boolean | null;
};

/** A whole message of the same role, to take the other's place. It counts with `steer`, and with `tool:<name>` for each call that it adds or changes. */
export type MessageAnswer = {
  message?: Message | null;
};

/** Ways to go on from the cursor. */
export type Suggestions = {
  /** The end of the text before the cursor that they complete. */
  prefix: string;
  items: Suggested[];
};

/** One way to go on. */
export type Suggested = {
  label: string;
  description: string;
  /** What takes the place of `prefix`. */
  value: string;
};

/** What becomes of a key. */
export type KeyAnswer = {
  /** Nobody else gets it. */
  consume?: boolean;
  /** They get this instead. */
  data?: string | null;
};

/** What the user sees the session through. */
export type FrontEnd = {
  mode: UiMode;
  /** Whether someone is there to answer a dialog. */
  hasUI: boolean;
  /** The columns that a guest's lines may fill. */
  width: number;
  height: number;
};

/** The kinds of front end, under Pi's names. */
export type UiMode = "tui" | "rpc" | "json" | "print";

/** A theme file. */
export type Theme = shapes.Theme;

/** What a front end tells a guest's component. */
export type ComponentInput = {
  type: ComponentInputType;
  /** The bytes that a terminal sends for a key or a paste. */
  data?: string;
  /** Columns. */
  width?: number;
  /** Rows. */
  height?: number;
};

/** The kinds of `ComponentInput`. */
export type ComponentInputType = "key" | "resize";

/** What a package's editor is told: `key` and `text` have `data`, and `resize` the rest. */
export type EditorInput = {
  type: EditorInputType;
  data?: string;
  width?: number;
  height?: number;
};

/** The kinds of `EditorInput`. */
export type EditorInputType = "key" | "resize" | "text";

/** A model's answer. */
export type Completion = {
  text: string;
  /** As `provider/id`. */
  model: string;
  /** What was charged to the package's budget. */
  tokens: number;
  message: Message;
};

/** One step of a streamed reply, such as `{type: "text_delta", contentIndex, delta}`. */
export type StreamEvent = shapes.StreamEvent;

/** A model as in `models.json`, without its address. */
export type Model = shapes.Model;

/** One of: the connection is open, bytes in base64, an order is carried out, or the other side has closed. */
export type SocketNews = {
  open?: Endpoints;
  data?: string;
  done?: boolean;
  end?: boolean;
};

/** The two ends of a connection. */
export type Endpoints = {
  remoteAddress: string;
  remotePort: number;
  localPort: number;
};

/** One of the port that is listened on, or a connection to take. */
export type ServerNews = {
  port?: number;
  connection?: number;
};

/** A file's permissions, owner and identity. */
export type FileFacts = {
  mode: number;
  uid: number;
  gid: number;
  dev: number;
  ino: number;
  nlink: number;
};

/** A time zone's names. */
export type ZoneNames = {
  /** In the tz database. */
  name: string;
  /** At that moment, such as `CEST`. */
  abbreviation: string;
};

/** How a program ended, and what it wrote. */
export type Outcome = {
  /** None if its time ran out. */
  code: number | null;
  /** What ended it then. */
  signal: number | null;
  /** In base64. */
  stdout: string;
  /** In base64. */
  stderr: string;
};

/** How a program ended. */
export type Ending = {
  /** None if its time ran out. */
  code: number | null;
  /** What ended it then. */
  signal: number | null;
};

/** One of a running program's id, or a chunk of its output in base64. */
export type ProcessNews = {
  pid?: number;
  stdout?: string;
  stderr?: string;
};

/** What a tool gave back. */
export type ToolOutput = {
  content: Part[];
  details: shapes.Json;
  isError: boolean;
};

/** A tool of the agent's. */
export type Tool = {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: shapes.Json;
  /** Whether the model is offered it now. */
  active: boolean;
};

/** Something that `/name` runs. */
export type Command = {
  name: string;
  description: string;
  /** `extension`, `prompt` or `skill`. */
  source: string;
};

/** A session at one moment. */
export type SessionState = {
  id: string;
  /** None if it is kept in memory. */
  file: string | null;
  name: string | null;
  /** The last entry of the current branch. */
  leafId: string | null;
  model: Model | null;
  thinkingLevel: ThinkingLevel;
  /** Whether no run is under way. */
  idle: boolean;
  /** Whether messages are queued. */
  pendingMessages: boolean;
  projectTrusted: boolean;
  contextUsage: ContextUsage | null;
};

/** How full the model's window is. That is unknown from a compaction until the next reply. */
export type ContextUsage = {
  tokens: number | null;
  contextWindow: number;
  percent: number | null;
};

/** How a move to another session or branch ended. */
export type Move = {
  /** Whether a hook or the user stopped it. */
  cancelled: boolean;
};

/** A kind of child that the user has described. */
export type AgentDefinition = {
  name: string;
  description: string;
  model: string | null;
  tools: string[] | null;
  instructions: string;
};

/** How a child is getting on. */
export type Report = {
  phase: Phase;
  /** Its latest activity while it runs, then its answer or why it failed. */
  text: string;
  tokens: number;
  /** Where it works. */
  folder: string;
};

/** Where a child is in its work. */
export type Phase = "running" | "finished" | "failed" | "aborted";

/** A session has begun, or its packages were loaded again. */
export type SessionStart = {
  reason: SessionChange;
  previousSessionFile?: string | null;
};

/** Why a session begins or ends. */
export type SessionChange = "startup" | "reload" | "new" | "resume" | "fork" | "quit";

/** The session is about to end, or its packages to be loaded again. */
export type SessionShutdown = {
  reason: SessionChange;
  targetSessionFile?: string | null;
};

/** After `session_start` at a start or a reload, asks for more skills, prompts and themes. */
export type ResourcesDiscover = {
  cwd: string;
  reason: SessionChange;
};

/** Another package, joined to this one by `events:`, has sent on one of the channels that the hook was registered with, in place of tools. */
export type PackageEvent = {
  package: string;
  channel: string;
  data: shapes.Json;
};

/** A package has opened a dialog. */
export type UiPromptStart = {
  reason: string;
  kind: string;
  title?: string | null;
};

/** That dialog has closed. */
export type UiPromptEnd = {
  reason: string;
  kind: string;
  title?: string | null;
};

/** The session's name was set or cleared. */
export type SessionInfoChanged = {
  name: string | null;
};

/** A new or another session is about to take this one's place. */
export type SessionBeforeSwitch = {
  reason: SessionChange;
  targetSessionFile?: string | null;
};

/** The session is about to be forked or cloned. */
export type SessionBeforeFork = {
  entryId: string | null;
  position: ForkPosition;
};

/** Whether the new session ends just before the entry, or with it. */
export type ForkPosition = "before" | "at";

/** The session is about to go on from another entry. */
export type SessionBeforeTree = {
  preparation: TreePreparation;
};

/** A move in the tree. */
export type TreePreparation = {
  targetId: string;
  oldLeafId: string | null;
  commonAncestorId: string | null;
  /** The branch that is left. */
  entriesToSummarize: Entry[];
  userWantsSummary: boolean;
  customInstructions: string | null;
};

/** The session goes on from another entry. */
export type SessionTree = {
  newLeafId: string | null;
  oldLeafId: string | null;
  summaryEntry?: Entry | null;
};

/** Older messages are about to be summarised. */
export type SessionBeforeCompact = {
  preparation: CompactionPreparation;
  branchEntries: Entry[];
  customInstructions: string | null;
  reason: CompactionCause;
  willRetry: boolean;
};

/** What a compaction is to replace. */
export type CompactionPreparation = {
  firstKeptEntryId: string;
  messagesToSummarize: Message[];
  tokensBefore: number;
  previousSummary?: string | null;
  /** Always empty, since a split turn is summarised with the rest. */
  turnPrefixMessages: Message[];
  isSplitTurn: boolean;
  fileOps: FileOperations;
};

/** The files that the summarised messages touched. */
export type FileOperations = {
  read: string[];
  /** Always empty: these count as edited. */
  written: string[];
  edited: string[];
};

/** What led to a compaction. */
export type CompactionCause = "manual" | "threshold" | "overflow";

/** Older messages were replaced by a summary. */
export type SessionCompact = {
  compactionEntry?: Entry;
  /** Whether a hook wrote the summary. */
  fromExtension: boolean;
  reason: CompactionCause;
  willRetry: boolean;
};

/** A compaction failed, or was aborted. */
export type SessionCompactFailed = {
  reason: CompactionCause;
  aborted: boolean;
  willRetry: boolean;
  errorMessage?: string | null;
};

/** Another model was selected. */
export type ModelSelect = {
  model: Model;
  previousModel: Model | null;
  source: ModelSource;
};

/** Whether a model was named, or was the next in turn. */
export type ModelSource = "set" | "cycle";

/** Another thinking level was selected. */
export type ThinkingLevelSelect = {
  level: ThinkingLevel;
  previousLevel: ThinkingLevel;
};

/** A prompt has come, and its template or skill is not yet expanded. */
export type Input = {
  text: string;
  images: Part[];
  source: InputSource;
};

/** Where a prompt came from. */
export type InputSource = "interactive" | "rpc" | "extension";

/** A run is about to start. */
export type BeforeAgentStart = {
  /** Always `user`. */
  messageType: string;
  prompt: string;
  /** As the hooks before this one left it. */
  systemPrompt: string;
};

/** A request is about to be sent. */
export type Context = {
  messages: Message[];
};

/** The same, after every `context` hook, with the system prompt as the first message. */
export type ContextWithSystem = {
  messages: Message[];
};

/** The user is about to run a shell command. The tool concerned is `bash`. */
export type UserBash = {
  command: string;
  excludeFromContext: boolean;
  cwd: string;
};

/** A request's body is ready. */
export type BeforeProviderRequest = {
  payload: shapes.Json;
};

/** A request's headers are ready. Those that hold a key, or come from `models.json`, are left out. */
export type BeforeProviderHeaders = {
  headers: Record<string, string>;
};

/** The head of a reply has come. */
export type AfterProviderResponse = {
  status: number;
  headers: Record<string, string>;
};

/** One event of a reply has come. */
export type ProviderStreamEvent = {
  provider: string;
  api: string;
  model: string;
  data: shapes.Json;
};

/** The user signs in to one of the providers that the hook was registered with, in place of tools, or signs out, or a request needs its key. The package keeps the credentials. */
export type ProviderAccount = {
  provider: string;
  step: AccountStep;
};

/** What is wanted of an account. */
export type AccountStep = "login" | "logout" | "key";

/** A run of the loop began. */
export type AgentStart = Record<string, never>;

/** A run of the loop ended. A retry may follow. */
export type AgentEnd = {
  /** Those that it added. */
  messages?: Message[];
};

/** The run is about to end, with nothing queued. */
export type AgentBeforeSettle = {
  /** `completed` or `error`. */
  outcome: string;
};

/** Nothing more will happen by itself. */
export type AgentSettled = {
  aborted: boolean;
};

/** A request to the model is about to be made. */
export type TurnStart = {
  turnIndex: number;
  /** In milliseconds since 1970. */
  timestamp: number;
};

/** A reply and its tool calls are done. */
export type TurnEnd = {
  message?: Message;
  toolResults?: Message[];
  turnIndex: number;
  /** In milliseconds since 1970. */
  timestamp: number;
};

/** A message began. */
export type MessageStart = {
  message: Message;
};

/** A reply grew. */
export type MessageUpdate = {
  usage: Usage;
  assistantMessageEvent: StreamEvent;
  /** The reply so far. */
  message: Message;
};

/** A message is whole, and not yet saved. */
export type MessageEnd = {
  message: Message;
};

/** A tool call began. */
export type ToolExecutionStart = {
  toolCallId: string;
  toolName: string;
  args: shapes.Json;
};

/** A tool reported progress. */
export type ToolExecutionUpdate = {
  toolCallId: string;
  toolName: string;
  args: shapes.Json;
  partialResult: ToolResult;
};

/** What a tool gave: `{content, details}`. */
export type ToolResult = shapes.ToolResult;

/** A tool call ended. */
export type ToolExecutionEnd = {
  toolCallId: string;
  toolName: string;
  result: ToolResult;
  isError: boolean;
  durationMs?: number | null;
};

/** Asks for the lines that show a call of one of the package's own tools. */
export type RenderToolCall = {
  toolName: string;
  toolCallId: string;
  args: shapes.Json;
  executionStarted: boolean;
  width: number;
  expanded: boolean;
};

/** Asks for the lines that show a result of one of the package's own tools. */
export type RenderToolResult = {
  toolName: string;
  toolCallId: string;
  result: ToolResult;
  isPartial: boolean;
  width: number;
  expanded: boolean;
};

/** Asks for the lines that show one of the package's own messages. The hook is registered with message types in place of tools. */
export type RenderMessage = {
  message: Message;
  width: number;
  expanded: boolean;
};

/** Asks for the lines that show one of the package's own entries. The hook is registered with entry types in place of tools. */
export type RenderEntry = {
  entry: Entry;
  width: number;
  expanded: boolean;
};

/** Asks for the Markdown to draw in place of a message's. It needs `conversation` too. */
export type TransformMarkdown = {
  markdown: string;
  /** `user`, `assistant` or `assistant-thinking`. */
  messageType: string;
  isStreaming: boolean;
  availableWidth: number;
};

/** Asks for ways to go on from the cursor. With none, Pinfold's own are offered. */
export type CompleteEditor = {
  /** The text before the cursor. */
  before: string;
  /** Whether the user pressed Tab. */
  forced: boolean;
};

/** The user pressed one of the keys that the hook was registered with, in place of tools. */
export type Shortcut = {
  key: string;
};

/** The theme is another one now. */
export type ThemeChange = Record<string, never>;

/** The user pressed a key, which the editor has not yet seen. */
export type TerminalInput = {
  /** The bytes that a terminal sends for it. */
  data: string;
};

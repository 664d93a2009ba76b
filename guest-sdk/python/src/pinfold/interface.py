"""The parameters and results of requests, and the payloads and answers of events."""

# Made by `scripts/generate` from `host/interface`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict

# How much a notice matters.
Level = Literal["info", "warning", "error"]
# Where a widget goes.
Placement = Literal["aboveEditor", "belowEditor", "header", "footer"]
# A command or `!` line that the user did not type as it is sent must be confirmed.
EditorAction = Literal["submit", "followUp", "interrupt", "exit"]
# How long a value lasts, and where it is seen.
Scope = Literal["session", "workspace", "user"]
# A message, as a session file has it.
Message = dict[str, Any]
# How hard a model should think.
ThinkingLevel = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
# A part of a message: `{type: "text", text}` or `{type: "image", data, mimeType}`.
Part = dict[str, Any]
# When a message reaches a busy agent.
Delivery = Literal["steer", "followUp", "nextTurn"]
# An entry of the session file.
Entry = dict[str, Any]
# The tokens and the cost of a request.
Usage = dict[str, Any]
# `{summary, details?}`, and for a compaction perhaps `firstKeptEntryId`.
Summary = dict[str, Any]
# The kinds of `InputAnswer`.
InputAnswerAction = Literal["continue", "transform", "handled"]
# The end of a shell command: `{output, exitCode, cancelled?, truncated?}`.
ShellResult = dict[str, Any]
# The kinds of front end, under Pi's names.
UiMode = Literal["tui", "rpc", "json", "print"]
# A theme file.
Theme = dict[str, Any]
# The kinds of `ComponentInput`.
ComponentInputType = Literal["key", "resize"]
# The kinds of `EditorInput`.
EditorInputType = Literal["key", "resize", "text"]
# One step of a streamed reply, such as `{type: "text_delta", contentIndex, delta}`.
StreamEvent = dict[str, Any]
# A model as in `models.json`, without its address.
Model = dict[str, Any]
# Where a child is in its work.
Phase = Literal["running", "finished", "failed", "aborted"]
# Why a session begins or ends.
SessionChange = Literal["startup", "reload", "new", "resume", "fork", "quit"]
# Whether the new session ends just before the entry, or with it.
ForkPosition = Literal["before", "at"]
# What led to a compaction.
CompactionCause = Literal["manual", "threshold", "overflow"]
# Whether a model was named, or was the next in turn.
ModelSource = Literal["set", "cycle"]
# Where a prompt came from.
InputSource = Literal["interactive", "rpc", "extension"]
# What is wanted of an account.
AccountStep = Literal["login", "logout", "key"]
# What a tool gave: `{content, details}`.
ToolResult = dict[str, Any]
# Plain text, or parts.
TextOrParts = str | list[Part]


class UiNotify(TypedDict):
    """Shows a notice."""

    message: str
    level: NotRequired[Level | None]


class UiStatus(TypedDict):
    """Sets one item of the status line."""

    key: str
    # None clears the item.
    text: NotRequired[str | None]


class UiWidget(TypedDict):
    """Sets a block of lines that stays on the screen."""

    key: str
    # None clears the block. Of their escape codes, only colours and styles are drawn.
    lines: NotRequired[list[str] | None]
    placement: NotRequired[Placement | None]


class UiTitle(TypedDict):
    """Sets the window's title."""

    title: str


class UiWorking(TypedDict):
    """Replaces the words shown while the agent works."""

    # None brings back the usual ones.
    message: NotRequired[str | None]


class UiInfo(TypedDict):
    """Describes the front end."""


class UiTheme(TypedDict):
    """The theme of that name, or the one in use, if the front end has any."""

    name: NotRequired[str | None]


class UiConfirm(TypedDict):
    """Asks for yes or no. With no user, or once the time is up, the answer is no."""

    title: str
    message: NotRequired[str | None]
    timeoutMs: NotRequired[int | None]


class UiSelect(TypedDict):
    """Asks for one of the options; none if the user declines."""

    title: str
    options: NotRequired[list[str]]
    timeoutMs: NotRequired[int | None]


class UiInput(TypedDict):
    """Asks for a line of text; none if the user declines."""

    title: str
    placeholder: NotRequired[str | None]
    timeoutMs: NotRequired[int | None]


class UiEditor(TypedDict):
    """Asks for several lines of text; none if the user declines."""

    title: str
    prefill: NotRequired[str | None]
    timeoutMs: NotRequired[int | None]


class UiCustom(TypedDict):
    """Shows the guest's own component, until the user dismisses it or the request is dropped.
    The first update is its size.
    """

    # Whether it floats over the conversation, and leaves the editor in its place.
    overlay: NotRequired[bool | None]


class Frame(TypedDict):
    """What a component looks like now."""

    # Of their escape codes, only colours and styles are drawn.
    lines: list[str]


class UiGetEditorText(TypedDict):
    """The text in the editor."""


class UiSetEditorText(TypedDict):
    """Replaces the text in the editor."""

    text: str
    # Adds the text at the cursor instead.
    insert: NotRequired[bool | None]


class UiThemes(TypedDict):
    """The names of the themes."""


class UiSetTheme(TypedDict):
    """Selects a theme until Pinfold exits. Permission prompts keep the user's own."""

    # A name, or the JSON of a theme file.
    theme: Any


class UiSpinner(TypedDict):
    """Replaces the spinner."""

    # None brings back the usual ones. Each is cut to 12 columns.
    frames: NotRequired[list[str] | None]
    intervalMs: NotRequired[int | None]


class UiShowWorking(TypedDict):
    """Hides or shows the words and the spinner that say that the agent works."""

    visible: bool


class UiThinkingLabel(TypedDict):
    """Replaces the words that stand for folded thinking."""

    label: NotRequired[str | None]


class UiExpandTools(TypedDict):
    """Folds or unfolds tools' output if told which, and says whether it is unfolded."""

    expanded: NotRequired[bool | None]


class UiAlert(TypedDict):
    """Has the terminal show a desktop notification, or without a body ring its bell."""

    title: NotRequired[str | None]
    body: NotRequired[str | None]


class UiRedraw(TypedDict):
    """Has the package's renderers called again for what is in view."""


class UiFloat(TypedDict):
    """Floats framed blocks over the screen, until the user dismisses them or the request is
    dropped.
    """


class Layers(TypedDict):
    """All that a package has floating, the lowest first."""

    layers: list[Layer]
    # Whether they get the keys, and not the editor.
    hasFocus: bool


class Layer(TypedDict):
    """One floating block. Its place and width count its frame, which takes four columns and two
    rows.
    """

    row: int
    column: int
    width: int
    # Of their escape codes, only colours and styles are drawn.
    lines: list[str]


class UiReplaceEditor(TypedDict):
    """Takes the editor's place until the request is dropped."""


class EditorOrder(TypedDict):
    """What a package's editor looks like now, and what the user did in it."""

    lines: list[str]
    # What it holds, or with `submit` and `followUp` what is sent.
    text: str
    action: NotRequired[EditorAction | None]


class UiSuggest(TypedDict):
    """What Pinfold's editor would suggest. Paths are among it only with `read:.`."""

    # The text before the cursor.
    before: str
    # Whether the user pressed Tab.
    forced: bool


class StateGet(TypedDict):
    """The value under a key, or null."""

    scope: Scope
    key: NotRequired[str]


class StateSet(TypedDict):
    """Stores a value under a key."""

    scope: Scope
    key: NotRequired[str]
    # Null removes the key.
    value: NotRequired[Any]


class StateKeys(TypedDict):
    """The keys that hold a value."""

    scope: Scope


class ConfigGet(TypedDict):
    """The contents of `config/<package name>.json`, or null."""


class ConfigFlag(TypedDict):
    """The value of one of the package's flags: a boolean, a string or null."""

    name: str


class ConfigSettings(TypedDict):
    """Those of the user's settings that packages may read, as `settings.json` has them."""


class GrantsHas(TypedDict):
    """Whether the package holds a capability. Nothing is shown or recorded."""

    capability: str


class GrantsList(TypedDict):
    """The package's capabilities."""


class GrantsRequire(TypedDict):
    """Fails as any refusal does, unless the package holds a capability or the user now grants
    it.
    """

    capability: str


class GrantsOffer(TypedDict):
    """Offers the user the grant that a refused act lacked, and says whether the act is now
    allowed.
    """

    # A path that it could not read.
    read: NotRequired[str | None]
    # One that it could not write.
    write: NotRequired[str | None]
    # An address that it could not reach.
    url: NotRequired[str | None]


class EventsEmit(TypedDict):
    """Sends an event to the other packages that listen on a channel. Each gets it only if one of
    the two holds `events:` for the other.
    """

    channel: str
    data: NotRequired[Any]


class RegistryRemove(TypedDict):
    """Takes back something that a resident has registered."""

    # `tool`, `command`, `hook` or `provider`.
    kind: str
    name: str


class ModelComplete(TypedDict):
    """Makes one completion, of `messages` and then `text`, within the package's budget."""

    # `provider/id`; none for the session's model.
    model: NotRequired[str | None]
    # The system prompt.
    system: NotRequired[str | None]
    text: NotRequired[str | None]
    messages: NotRequired[list[Message] | None]
    tools: NotRequired[list[ToolDeclaration] | None]
    maxTokens: NotRequired[int | None]
    temperature: NotRequired[float | None]
    thinking: NotRequired[ThinkingLevel | None]
    # Whether to yield the reply as it comes.
    stream: NotRequired[bool | None]


class ToolDeclaration(TypedDict):
    """A tool that a completion may ask for. The host does not run it."""

    name: str
    description: str
    # A JSON Schema.
    parameters: Any


class ModelList(TypedDict):
    """The models that can be used."""


class NetLookup(TypedDict):
    """The addresses of a host."""

    # A domain name in small letters.
    host: str


class NetConnect(TypedDict):
    """Opens a TCP connection, past any proxy. It ends when both sides have closed, or the
    request is dropped.
    """

    # As in a URL.
    host: str
    port: int


class SocketOrder(TypedDict):
    """What to do with a connection. Each order is answered with `done`."""

    # Begins TLS, with a server that the system trusts under this name.
    secure: NotRequired[str | None]
    # In base64.
    write: NotRequired[str]
    end: NotRequired[bool]


class NetListen(TypedDict):
    """Listens on the loopback address, until it is sent anything or the request is dropped."""

    # 0 for any that is free.
    port: int


class NetAccept(TypedDict):
    """Takes a connection that `net.listen` announced, and goes on as `net.connect` does."""

    connection: int


class FileStatus(TypedDict):
    """What `stat` says of a file besides its size and times. Links are followed."""

    path: str


class FileSetMode(TypedDict):
    """Sets a file's permissions. Its owner can always read it, and the set-id bits stay off."""

    path: str
    mode: int


class TimeOffset(TypedDict):
    """A time zone's lead over UTC at a moment, in seconds."""

    # In seconds since 1970.
    at: int
    # Such as `Europe/Paris`; none for the user's.
    zone: NotRequired[str | None]


class TimeZone(TypedDict):
    """What a time zone is called."""

    at: int
    zone: NotRequired[str | None]


class NodeCall(TypedDict):
    """For the script engine: an operation of SQLite, cryptography or Brotli, run in the
    package's own sandbox.
    """

    name: str
    parameters: Any


class ProcessExec(TypedDict):
    """Runs a program to its end."""

    # Its name, as granted.
    program: str
    # No shell reads them.
    arguments: NotRequired[list[str] | None]
    # Where it starts; none for the workspace.
    folder: NotRequired[str | None]
    # Variables to add.
    environment: NotRequired[dict[str, str] | None]
    # When to end it.
    timeoutMs: NotRequired[int | None]
    # In base64.
    stdin: NotRequired[str | None]


class ProcessSpawn(TypedDict):
    """Starts a program. The first update is its `pid`, and dropping the request ends it."""

    # Its name, as granted.
    program: str
    # No shell reads them.
    arguments: NotRequired[list[str] | None]
    # Where it starts; none for the workspace.
    folder: NotRequired[str | None]
    # Variables to add.
    environment: NotRequired[dict[str, str] | None]
    # When to end it.
    timeoutMs: NotRequired[int | None]


class ProcessOrder(TypedDict):
    """What to do to a running program."""

    # More input, in base64.
    stdin: NotRequired[str]
    closeStdin: NotRequired[bool]
    # Such as 15.
    signal: NotRequired[int | None]


class ProcessPty(TypedDict):
    """The same on a pseudo-terminal that the user does not see. All that it writes comes as
    `stdout`.
    """

    # Its name, as granted.
    program: str
    # No shell reads them.
    arguments: NotRequired[list[str] | None]
    # Where it starts; none for the workspace.
    folder: NotRequired[str | None]
    # Variables to add.
    environment: NotRequired[dict[str, str] | None]
    # When to end it.
    timeoutMs: NotRequired[int | None]
    columns: int
    rows: int


class ProcessInteract(TypedDict):
    """Runs a program to its end with the user's terminal, through a pseudo-terminal of its own."""

    # Its name, as granted.
    program: str
    # No shell reads them.
    arguments: NotRequired[list[str] | None]
    # Where it starts; none for the workspace.
    folder: NotRequired[str | None]
    # Variables to add.
    environment: NotRequired[dict[str, str] | None]
    # When to end it.
    timeoutMs: NotRequired[int | None]


class AgentSendMessage(TypedDict):
    """Sends the model a message as the user would, and starts a turn if the agent is idle."""

    content: TextOrParts
    deliverAs: NotRequired[Delivery | None]


class AgentSendCustom(TypedDict):
    """Adds a message of the package's own type."""

    customType: str
    content: TextOrParts
    # Whether the user sees it.
    display: NotRequired[bool | None]
    # Kept in the session; the model does not see it.
    details: NotRequired[Any]
    deliverAs: NotRequired[Delivery | None]
    # Whether it starts a turn if the agent is idle.
    triggerTurn: NotRequired[bool | None]


class AgentCallTool(TypedDict):
    """Calls a tool through every hook and gate."""

    name: str
    arguments: Any


class AgentTools(TypedDict):
    """The tools that the user left available."""


class AgentSetTools(TypedDict):
    """Offers the model just these tools, of those that the user left available."""

    names: list[str]


class AgentCommands(TypedDict):
    """The extensions' commands, the prompt templates and the skills."""


class AgentSystemPrompt(TypedDict):
    """The system prompt."""


class AgentSetModel(TypedDict):
    """Selects a model for this session, and says whether that was done."""

    # `provider/id`.
    model: str


class AgentSetThinking(TypedDict):
    """Selects a thinking level for this session."""

    level: ThinkingLevel


class AgentAbort(TypedDict):
    """Stops the run under way."""


class AgentShutdown(TypedDict):
    """Asks the front end to quit."""


class AgentReload(TypedDict):
    """Does what `/reload` does."""


class AgentCompact(TypedDict):
    """Starts a compaction."""

    customInstructions: NotRequired[str | None]


class AgentWaitIdle(TypedDict):
    """Ends once the agent is idle."""


class SessionInfo(TypedDict):
    """The session at this moment."""


class SessionEntries(TypedDict):
    """The entries, oldest first. Without `conversation`, only the package's own."""

    # Only those of the current branch.
    branch: NotRequired[bool | None]


class SessionAppend(TypedDict):
    """Adds an entry of the package's own type, which the model does not see."""

    customType: str
    data: NotRequired[Any]


class SessionWrite(TypedDict):
    """Adds an entry that the model reads, or that changes what it reads, and gives the new
    leaf's id.
    """

    # Of type `message`, `custom_message`, `compaction`, `branch_summary` or `context_edit`, without
    # `id`. With none, the leaf only moves.
    entry: NotRequired[Entry | None]
    # The entry to go on from, if not the leaf; empty for the very start.
    parentId: NotRequired[str | None]


class SessionAddUsage(TypedDict):
    """Adds to the session's totals what the package spent on models by itself."""

    provider: str
    model: str
    usage: Usage


class SessionSetName(TypedDict):
    """Names the session."""

    name: str


class SessionSetLabel(TypedDict):
    """Labels an entry."""

    entryId: str
    # None clears it.
    label: NotRequired[str | None]


class SessionNew(TypedDict):
    """Starts an empty session."""

    # The file that it follows on from.
    parentSession: NotRequired[str | None]


class SessionFork(TypedDict):
    """Starts a new session with all that came before one of the user's prompts."""

    entryId: str


class SessionNavigate(TypedDict):
    """Goes on from another entry of this session."""

    targetId: str
    # Whether to take along a summary of the branch that is left.
    summarize: NotRequired[bool | None]
    customInstructions: NotRequired[str | None]


class SessionSwitch(TypedDict):
    """Continues another of this workspace's sessions."""

    path: str


class SubagentDefinitions(TypedDict):
    """The agents that `agents/*.md` define, in the agent directory and in a trusted `.pinfold/`."""


class SubagentStart(TypedDict):
    """Starts a child, which sees none of its parent's conversation, and gives its id."""

    # Its first message.
    task: str
    # `provider/id`; none for the parent's model.
    model: NotRequired[str | None]
    # Added to its system prompt.
    instructions: NotRequired[str | None]
    # Narrows the parent's tools.
    tools: NotRequired[list[str] | None]
    # Whether it works in a git worktree of its own.
    worktree: NotRequired[bool | None]
    # Whether it goes on after the call that started it.
    background: NotRequired[bool | None]


class SubagentConverse(TypedDict):
    """Starts a child whose tools have the package's grants, not the agent's. It yields the
    events of `--mode json`, and ends once it is closed and has no task left.
    """

    model: NotRequired[str | None]
    thinking: NotRequired[ThinkingLevel | None]
    instructions: NotRequired[str | None]
    tools: NotRequired[list[str] | None]
    # Where its tools start, if not in the workspace.
    folder: NotRequired[str | None]


class ChildOrder(TypedDict):
    """What to do with a child."""

    # A task, which waits for those before it.
    prompt: NotRequired[str | None]
    # A message for the run under way.
    steer: NotRequired[str | None]
    abort: NotRequired[bool]
    close: NotRequired[bool]


class SubagentWatch(TypedDict):
    """Reports once a child has stopped, or the time is up."""

    id: str
    timeoutMs: NotRequired[int | None]


class SubagentSteer(TypedDict):
    """Gives a running child a message."""

    id: str
    text: NotRequired[str]


class SubagentResume(TypedDict):
    """Gives a stopped child another task, with its conversation so far."""

    id: str
    task: NotRequired[str]


class SubagentAbort(TypedDict):
    """Stops a child."""

    id: str


class ResourcePaths(TypedDict):
    """Files or folders. Only what the package may read itself is loaded."""

    skillPaths: NotRequired[list[str]]
    promptPaths: NotRequired[list[str]]
    themePaths: NotRequired[list[str]]


class Veto(TypedDict):
    """A hook's say in a change of session. It counts with `steer`."""

    cancel: NotRequired[bool | None]


class TreeAnswer(TypedDict):
    """A hook's say in a move in the tree. It counts with `steer`."""

    cancel: NotRequired[bool | None]
    # Used if the user wants a summary.
    summary: NotRequired[Summary | None]


class CompactionAnswer(TypedDict):
    """A hook's say in a compaction. It counts with `steer`."""

    cancel: NotRequired[bool | None]
    # Used in place of the model's summary.
    compaction: NotRequired[Summary | None]


class InputAnswer(TypedDict):
    """What becomes of a prompt: `transform` needs `text`. It counts with `steer`."""

    action: InputAnswerAction
    text: NotRequired[str]
    images: NotRequired[list[Part] | None]


class StartAnswer(TypedDict):
    """Changes to one run. They count with `steer`."""

    systemPrompt: NotRequired[str | None]
    # Added after the user's.
    message: NotRequired[AgentSendCustom | None]
    # More of them.
    messages: NotRequired[list[AgentSendCustom]]


class ContextAnswer(TypedDict):
    """The messages to send instead. They count with `steer`, and the session keeps its own."""

    messages: NotRequired[list[Message] | None]


class UserBashAnswer(TypedDict):
    """With a result, the command is not run."""

    result: NotRequired[ShellResult | None]


class PayloadAnswer(TypedDict):
    """The body to send instead. It counts with `steer`, and may name no address or key."""

    payload: NotRequired[Any]


class HeadersAnswer(TypedDict):
    """The headers to send instead. They count with `steer`, and may name no address or key."""

    headers: NotRequired[dict[str, str] | None]


class AccountAnswer(TypedDict):
    """The key for a request that the host makes, if the user has signed in."""

    apiKey: NotRequired[str | None]


# With `steer`, a hook that has added a message may have the model answer it.
SettleAnswer = TypedDict(
    "SettleAnswer",
    {
        "continue": "NotRequired[bool | None]",
    },
)


class MessageAnswer(TypedDict):
    """A whole message of the same role, to take the other's place. It counts with `steer`, and
    with `tool:<name>` for each call that it adds or changes.
    """

    message: NotRequired[Message | None]


class Suggestions(TypedDict):
    """Ways to go on from the cursor."""

    # The end of the text before the cursor that they complete.
    prefix: str
    items: list[Suggested]


class Suggested(TypedDict):
    """One way to go on."""

    label: str
    description: str
    # What takes the place of `prefix`.
    value: str


class KeyAnswer(TypedDict):
    """What becomes of a key."""

    # Nobody else gets it.
    consume: NotRequired[bool]
    # They get this instead.
    data: NotRequired[str | None]


class FrontEnd(TypedDict):
    """What the user sees the session through."""

    mode: UiMode
    # Whether someone is there to answer a dialog.
    hasUI: bool
    # The columns that a guest's lines may fill.
    width: int
    height: int


class ComponentInput(TypedDict):
    """What a front end tells a guest's component."""

    type: ComponentInputType
    # The bytes that a terminal sends for a key or a paste.
    data: NotRequired[str]
    # Columns.
    width: NotRequired[int]
    # Rows.
    height: NotRequired[int]


class EditorInput(TypedDict):
    """What a package's editor is told: `key` and `text` have `data`, and `resize` the rest."""

    type: EditorInputType
    data: NotRequired[str]
    width: NotRequired[int]
    height: NotRequired[int]


class Completion(TypedDict):
    """A model's answer."""

    text: str
    # As `provider/id`.
    model: str
    # What was charged to the package's budget.
    tokens: int
    message: Message


class SocketNews(TypedDict):
    """One of: the connection is open, bytes in base64, an order is carried out, or the other
    side has closed.
    """

    open: NotRequired[Endpoints]
    data: NotRequired[str]
    done: NotRequired[bool]
    end: NotRequired[bool]


class Endpoints(TypedDict):
    """The two ends of a connection."""

    remoteAddress: str
    remotePort: int
    localPort: int


class ServerNews(TypedDict):
    """One of the port that is listened on, or a connection to take."""

    port: NotRequired[int]
    connection: NotRequired[int]


class FileFacts(TypedDict):
    """A file's permissions, owner and identity."""

    mode: int
    uid: int
    gid: int
    dev: int
    ino: int
    nlink: int


class ZoneNames(TypedDict):
    """A time zone's names."""

    # In the tz database.
    name: str
    # At that moment, such as `CEST`.
    abbreviation: str


class Outcome(TypedDict):
    """How a program ended, and what it wrote."""

    # None if its time ran out.
    code: int | None
    # What ended it then.
    signal: int | None
    # In base64.
    stdout: str
    # In base64.
    stderr: str


class Ending(TypedDict):
    """How a program ended."""

    # None if its time ran out.
    code: int | None
    # What ended it then.
    signal: int | None


class ProcessNews(TypedDict):
    """One of a running program's id, or a chunk of its output in base64."""

    pid: NotRequired[int]
    stdout: NotRequired[str]
    stderr: NotRequired[str]


class ToolOutput(TypedDict):
    """What a tool gave back."""

    content: list[Part]
    details: Any
    isError: bool


class Tool(TypedDict):
    """A tool of the agent's."""

    name: str
    description: str
    # A JSON Schema.
    parameters: Any
    # Whether the model is offered it now.
    active: bool


class Command(TypedDict):
    """Something that `/name` runs."""

    name: str
    description: str
    # `extension`, `prompt` or `skill`.
    source: str


class SessionState(TypedDict):
    """A session at one moment."""

    id: str
    # None if it is kept in memory.
    file: str | None
    name: str | None
    # The last entry of the current branch.
    leafId: str | None
    model: Model | None
    thinkingLevel: ThinkingLevel
    # Whether no run is under way.
    idle: bool
    # Whether messages are queued.
    pendingMessages: bool
    projectTrusted: bool
    contextUsage: ContextUsage | None


class ContextUsage(TypedDict):
    """How full the model's window is. That is unknown from a compaction until the next reply."""

    tokens: int | None
    contextWindow: int
    percent: float | None


class Move(TypedDict):
    """How a move to another session or branch ended."""

    # Whether a hook or the user stopped it.
    cancelled: bool


class AgentDefinition(TypedDict):
    """A kind of child that the user has described."""

    name: str
    description: str
    model: str | None
    tools: list[str] | None
    instructions: str


class Report(TypedDict):
    """How a child is getting on."""

    phase: Phase
    # Its latest activity while it runs, then its answer or why it failed.
    text: str
    tokens: int
    # Where it works.
    folder: str


class SessionStart(TypedDict):
    """A session has begun, or its packages were loaded again."""

    reason: SessionChange
    previousSessionFile: NotRequired[str | None]


class SessionShutdown(TypedDict):
    """The session is about to end, or its packages to be loaded again."""

    reason: SessionChange
    targetSessionFile: NotRequired[str | None]


class ResourcesDiscover(TypedDict):
    """After `session_start` at a start or a reload, asks for more skills, prompts and themes."""

    cwd: str
    reason: SessionChange


class PackageEvent(TypedDict):
    """Another package, joined to this one by `events:`, has sent on one of the channels that the
    hook was registered with, in place of tools.
    """

    package: str
    channel: str
    data: Any


class UiPromptStart(TypedDict):
    """A package has opened a dialog."""

    reason: str
    kind: str
    title: NotRequired[str | None]


class UiPromptEnd(TypedDict):
    """That dialog has closed."""

    reason: str
    kind: str
    title: NotRequired[str | None]


class SessionInfoChanged(TypedDict):
    """The session's name was set or cleared."""

    name: str | None


class SessionBeforeSwitch(TypedDict):
    """A new or another session is about to take this one's place."""

    reason: SessionChange
    targetSessionFile: NotRequired[str | None]


class SessionBeforeFork(TypedDict):
    """The session is about to be forked or cloned."""

    entryId: str | None
    position: ForkPosition


class SessionBeforeTree(TypedDict):
    """The session is about to go on from another entry."""

    preparation: TreePreparation


class TreePreparation(TypedDict):
    """A move in the tree."""

    targetId: str
    oldLeafId: str | None
    commonAncestorId: str | None
    # The branch that is left.
    entriesToSummarize: list[Entry]
    userWantsSummary: bool
    customInstructions: str | None


class SessionTree(TypedDict):
    """The session goes on from another entry."""

    newLeafId: str | None
    oldLeafId: str | None
    summaryEntry: NotRequired[Entry | None]


class SessionBeforeCompact(TypedDict):
    """Older messages are about to be summarised."""

    preparation: CompactionPreparation
    branchEntries: list[Entry]
    customInstructions: str | None
    reason: CompactionCause
    willRetry: bool


class CompactionPreparation(TypedDict):
    """What a compaction is to replace."""

    firstKeptEntryId: str
    messagesToSummarize: list[Message]
    tokensBefore: int
    previousSummary: NotRequired[str | None]
    # Always empty, since a split turn is summarised with the rest.
    turnPrefixMessages: list[Message]
    isSplitTurn: bool
    fileOps: FileOperations


class FileOperations(TypedDict):
    """The files that the summarised messages touched."""

    read: list[str]
    # Always empty: these count as edited.
    written: list[str]
    edited: list[str]


class SessionCompact(TypedDict):
    """Older messages were replaced by a summary."""

    compactionEntry: NotRequired[Entry]
    # Whether a hook wrote the summary.
    fromExtension: bool
    reason: CompactionCause
    willRetry: bool


class SessionCompactFailed(TypedDict):
    """A compaction failed, or was aborted."""

    reason: CompactionCause
    aborted: bool
    willRetry: bool
    errorMessage: NotRequired[str | None]


class ModelSelect(TypedDict):
    """Another model was selected."""

    model: Model
    previousModel: Model | None
    source: ModelSource


class ThinkingLevelSelect(TypedDict):
    """Another thinking level was selected."""

    level: ThinkingLevel
    previousLevel: ThinkingLevel


class Input(TypedDict):
    """A prompt has come, and its template or skill is not yet expanded."""

    text: str
    images: list[Part]
    source: InputSource


class BeforeAgentStart(TypedDict):
    """A run is about to start."""

    # Always `user`.
    messageType: str
    prompt: str
    # As the hooks before this one left it.
    systemPrompt: str


class Context(TypedDict):
    """A request is about to be sent."""

    messages: list[Message]


class ContextWithSystem(TypedDict):
    """The same, after every `context` hook, with the system prompt as the first message."""

    messages: list[Message]


class UserBash(TypedDict):
    """The user is about to run a shell command. The tool concerned is `bash`."""

    command: str
    excludeFromContext: bool
    cwd: str


class BeforeProviderRequest(TypedDict):
    """A request's body is ready."""

    payload: Any


class BeforeProviderHeaders(TypedDict):
    """A request's headers are ready. Those that hold a key, or come from `models.json`, are left
    out.
    """

    headers: dict[str, str]


class AfterProviderResponse(TypedDict):
    """The head of a reply has come."""

    status: int
    headers: dict[str, str]


class ProviderStreamEvent(TypedDict):
    """One event of a reply has come."""

    provider: str
    api: str
    model: str
    data: Any


class ProviderAccount(TypedDict):
    """The user signs in to one of the providers that the hook was registered with, in place of
    tools, or signs out, or a request needs its key. The package keeps the credentials.
    """

    provider: str
    step: AccountStep


class AgentStart(TypedDict):
    """A run of the loop began."""


class AgentEnd(TypedDict):
    """A run of the loop ended. A retry may follow."""

    # Those that it added.
    messages: NotRequired[list[Message]]


class AgentBeforeSettle(TypedDict):
    """The run is about to end, with nothing queued."""

    # `completed` or `error`.
    outcome: str


class AgentSettled(TypedDict):
    """Nothing more will happen by itself."""

    aborted: bool


class TurnStart(TypedDict):
    """A request to the model is about to be made."""

    turnIndex: int
    # In milliseconds since 1970.
    timestamp: int


class TurnEnd(TypedDict):
    """A reply and its tool calls are done."""

    message: NotRequired[Message]
    toolResults: NotRequired[list[Message]]
    turnIndex: int
    # In milliseconds since 1970.
    timestamp: int


class MessageStart(TypedDict):
    """A message began."""

    message: Message


class MessageUpdate(TypedDict):
    """A reply grew."""

    usage: Usage
    assistantMessageEvent: StreamEvent
    # The reply so far.
    message: Message


class MessageEnd(TypedDict):
    """A message is whole, and not yet saved."""

    message: Message


class ToolExecutionStart(TypedDict):
    """A tool call began."""

    toolCallId: str
    toolName: str
    args: Any


class ToolExecutionUpdate(TypedDict):
    """A tool reported progress."""

    toolCallId: str
    toolName: str
    args: Any
    partialResult: ToolResult


class ToolExecutionEnd(TypedDict):
    """A tool call ended."""

    toolCallId: str
    toolName: str
    result: ToolResult
    isError: bool
    durationMs: NotRequired[int | None]


class RenderToolCall(TypedDict):
    """Asks for the lines that show a call of one of the package's own tools."""

    toolName: str
    toolCallId: str
    args: Any
    executionStarted: bool
    width: int
    expanded: bool


class RenderToolResult(TypedDict):
    """Asks for the lines that show a result of one of the package's own tools."""

    toolName: str
    toolCallId: str
    result: ToolResult
    isPartial: bool
    width: int
    expanded: bool


class RenderMessage(TypedDict):
    """Asks for the lines that show one of the package's own messages. The hook is registered
    with message types in place of tools.
    """

    message: Message
    width: int
    expanded: bool


class RenderEntry(TypedDict):
    """Asks for the lines that show one of the package's own entries. The hook is registered with
    entry types in place of tools.
    """

    entry: Entry
    width: int
    expanded: bool


class TransformMarkdown(TypedDict):
    """Asks for the Markdown to draw in place of a message's. It needs `conversation` too."""

    markdown: str
    # `user`, `assistant` or `assistant-thinking`.
    messageType: str
    isStreaming: bool
    availableWidth: int


class CompleteEditor(TypedDict):
    """Asks for ways to go on from the cursor. With none, Pinfold's own are offered."""

    # The text before the cursor.
    before: str
    # Whether the user pressed Tab.
    forced: bool


class Shortcut(TypedDict):
    """The user pressed one of the keys that the hook was registered with, in place of tools."""

    key: str


class ThemeChange(TypedDict):
    """The theme is another one now."""


class TerminalInput(TypedDict):
    """The user pressed a key, which the editor has not yet seen."""

    # The bytes that a terminal sends for it.
    data: str

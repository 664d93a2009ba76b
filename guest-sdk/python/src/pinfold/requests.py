"""A function for each request. Each waits for its answer."""

# Made by `scripts/generate` from `host/interface`. Do not edit.

from typing import Any, Unpack

from . import interface
from .services import host


def ui_notify(
    **parameters: Unpack[interface.UiNotify],
) -> None:
    """Shows a notice."""
    host.request("ui.notify", **parameters)


def ui_status(
    **parameters: Unpack[interface.UiStatus],
) -> None:
    """Sets one item of the status line."""
    host.request("ui.status", **parameters)


def ui_widget(
    **parameters: Unpack[interface.UiWidget],
) -> None:
    """Sets a block of lines that stays on the screen."""
    host.request("ui.widget", **parameters)


def ui_title(
    **parameters: Unpack[interface.UiTitle],
) -> None:
    """Sets the window's title."""
    host.request("ui.title", **parameters)


def ui_working(
    **parameters: Unpack[interface.UiWorking],
) -> None:
    """Replaces the words shown while the agent works."""
    host.request("ui.working", **parameters)


def ui_info() -> interface.FrontEnd:
    """Describes the front end."""
    result: interface.FrontEnd = host.request("ui.info")
    return result


def ui_theme(
    **parameters: Unpack[interface.UiTheme],
) -> interface.Theme | None:
    """The theme of that name, or the one in use, if the front end has any."""
    result: interface.Theme | None = host.request("ui.theme", **parameters)
    return result


def ui_confirm(
    **parameters: Unpack[interface.UiConfirm],
) -> bool:
    """Asks for yes or no. With no user, or once the time is up, the answer is no."""
    result: bool = host.request("ui.confirm", **parameters)
    return result


def ui_select(
    **parameters: Unpack[interface.UiSelect],
) -> str | None:
    """Asks for one of the options; none if the user declines."""
    result: str | None = host.request("ui.select", **parameters)
    return result


def ui_input(
    **parameters: Unpack[interface.UiInput],
) -> str | None:
    """Asks for a line of text; none if the user declines."""
    result: str | None = host.request("ui.input", **parameters)
    return result


def ui_editor(
    **parameters: Unpack[interface.UiEditor],
) -> str | None:
    """Asks for several lines of text; none if the user declines."""
    result: str | None = host.request("ui.editor", **parameters)
    return result


def ui_custom(
    **parameters: Unpack[interface.UiCustom],
) -> None:
    """Shows the guest's own component, until the user dismisses it or the request is dropped.
    The first update is its size.
    """
    host.request("ui.custom", **parameters)


def ui_get_editor_text() -> str:
    """The text in the editor. Needs `terminal`."""
    result: str = host.request("ui.get_editor_text")
    return result


def ui_set_editor_text(
    **parameters: Unpack[interface.UiSetEditorText],
) -> None:
    """Replaces the text in the editor. Needs `terminal`."""
    host.request("ui.set_editor_text", **parameters)


def ui_themes() -> list[str]:
    """The names of the themes."""
    result: list[str] = host.request("ui.themes")
    return result


def ui_set_theme(
    **parameters: Unpack[interface.UiSetTheme],
) -> None:
    """Selects a theme until Pinfold exits. Permission prompts keep the user's own. Needs
    `terminal`.
    """
    host.request("ui.set_theme", **parameters)


def ui_spinner(
    **parameters: Unpack[interface.UiSpinner],
) -> None:
    """Replaces the spinner."""
    host.request("ui.spinner", **parameters)


def ui_show_working(
    **parameters: Unpack[interface.UiShowWorking],
) -> None:
    """Hides or shows the words and the spinner that say that the agent works. Needs `terminal`."""
    host.request("ui.show_working", **parameters)


def ui_thinking_label(
    **parameters: Unpack[interface.UiThinkingLabel],
) -> None:
    """Replaces the words that stand for folded thinking."""
    host.request("ui.thinking_label", **parameters)


def ui_expand_tools(
    **parameters: Unpack[interface.UiExpandTools],
) -> bool:
    """Folds or unfolds tools' output if told which, and says whether it is unfolded."""
    result: bool = host.request("ui.expand_tools", **parameters)
    return result


def ui_alert(
    **parameters: Unpack[interface.UiAlert],
) -> None:
    """Has the terminal show a desktop notification, or without a body ring its bell."""
    host.request("ui.alert", **parameters)


def ui_redraw() -> None:
    """Has the package's renderers called again for what is in view."""
    host.request("ui.redraw")


def ui_float() -> None:
    """Floats framed blocks over the screen, until the user dismisses them or the request is
    dropped. Needs `terminal`.
    """
    host.request("ui.float")


def ui_replace_editor() -> None:
    """Takes the editor's place until the request is dropped. Needs `terminal` and `steer`."""
    host.request("ui.replace_editor")


def ui_suggest(
    **parameters: Unpack[interface.UiSuggest],
) -> interface.Suggestions:
    """What Pinfold's editor would suggest. Paths are among it only with `read:.`. Needs
    `terminal`.
    """
    result: interface.Suggestions = host.request("ui.suggest", **parameters)
    return result


def state_get(
    **parameters: Unpack[interface.StateGet],
) -> Any:
    """The value under a key, or null."""
    result: Any = host.request("state.get", **parameters)
    return result


def state_set(
    **parameters: Unpack[interface.StateSet],
) -> None:
    """Stores a value under a key."""
    host.request("state.set", **parameters)


def state_keys(
    **parameters: Unpack[interface.StateKeys],
) -> list[str]:
    """The keys that hold a value."""
    result: list[str] = host.request("state.keys", **parameters)
    return result


def config_get() -> Any:
    """The contents of `config/<package name>.json`, or null."""
    result: Any = host.request("config.get")
    return result


def config_flag(
    **parameters: Unpack[interface.ConfigFlag],
) -> Any:
    """The value of one of the package's flags: a boolean, a string or null."""
    result: Any = host.request("config.flag", **parameters)
    return result


def config_settings() -> dict[str, Any]:
    """Those of the user's settings that packages may read, as `settings.json` has them."""
    result: dict[str, Any] = host.request("config.settings")
    return result


def grants_has(
    **parameters: Unpack[interface.GrantsHas],
) -> bool:
    """Whether the package holds a capability. Nothing is shown or recorded."""
    result: bool = host.request("grants.has", **parameters)
    return result


def grants_list() -> list[str]:
    """The package's capabilities."""
    result: list[str] = host.request("grants.list")
    return result


def grants_require(
    **parameters: Unpack[interface.GrantsRequire],
) -> None:
    """Fails as any refusal does, unless the package holds a capability or the user now grants
    it. Needs that capability.
    """
    host.request("grants.require", **parameters)


def grants_offer(
    **parameters: Unpack[interface.GrantsOffer],
) -> bool:
    """Offers the user the grant that a refused act lacked, and says whether the act is now
    allowed.
    """
    result: bool = host.request("grants.offer", **parameters)
    return result


def events_emit(
    **parameters: Unpack[interface.EventsEmit],
) -> None:
    """Sends an event to the other packages that listen on a channel. Each gets it only if one of
    the two holds `events:` for the other.
    """
    host.request("events.emit", **parameters)


def registry_remove(
    **parameters: Unpack[interface.RegistryRemove],
) -> None:
    """Takes back something that a resident has registered."""
    host.request("registry.remove", **parameters)


def model_complete(
    **parameters: Unpack[interface.ModelComplete],
) -> interface.Completion:
    """Makes one completion, of `messages` and then `text`, within the package's budget. Needs
    `model`.
    """
    result: interface.Completion = host.request("model.complete", **parameters)
    return result


def model_list() -> list[interface.Model]:
    """The models that can be used."""
    result: list[interface.Model] = host.request("model.list")
    return result


def net_lookup(
    **parameters: Unpack[interface.NetLookup],
) -> list[str]:
    """The addresses of a host. Needs `net:` for the host and each address."""
    result: list[str] = host.request("net.lookup", **parameters)
    return result


def net_connect(
    **parameters: Unpack[interface.NetConnect],
) -> None:
    """Opens a TCP connection, past any proxy. It ends when both sides have closed, or the
    request is dropped. Needs `net:` for the host, the port and the address.
    """
    host.request("net.connect", **parameters)


def net_listen(
    **parameters: Unpack[interface.NetListen],
) -> None:
    """Listens on the loopback address, until it is sent anything or the request is dropped.
    Needs `net:localhost`, with no port.
    """
    host.request("net.listen", **parameters)


def net_accept(
    **parameters: Unpack[interface.NetAccept],
) -> None:
    """Takes a connection that `net.listen` announced, and goes on as `net.connect` does."""
    host.request("net.accept", **parameters)


def file_status(
    **parameters: Unpack[interface.FileStatus],
) -> interface.FileFacts:
    """What `stat` says of a file besides its size and times. Links are followed. Needs `read:`
    for the path.
    """
    result: interface.FileFacts = host.request("file.status", **parameters)
    return result


def file_set_mode(
    **parameters: Unpack[interface.FileSetMode],
) -> None:
    """Sets a file's permissions. Its owner can always read it, and the set-id bits stay off.
    Needs `write:` for the path.
    """
    host.request("file.set_mode", **parameters)


def time_offset(
    **parameters: Unpack[interface.TimeOffset],
) -> int:
    """A time zone's lead over UTC at a moment, in seconds."""
    result: int = host.request("time.offset", **parameters)
    return result


def time_zone(
    **parameters: Unpack[interface.TimeZone],
) -> interface.ZoneNames:
    """What a time zone is called."""
    result: interface.ZoneNames = host.request("time.zone", **parameters)
    return result


def node_call(
    **parameters: Unpack[interface.NodeCall],
) -> Any:
    """For the script engine: an operation of SQLite, cryptography or Brotli, run in the
    package's own sandbox.
    """
    result: Any = host.request("node.call", **parameters)
    return result


def process_exec(
    **parameters: Unpack[interface.ProcessExec],
) -> interface.Outcome:
    """Runs a program to its end. Needs `exec:<program>`."""
    result: interface.Outcome = host.request("process.exec", **parameters)
    return result


def process_spawn(
    **parameters: Unpack[interface.ProcessSpawn],
) -> interface.Ending:
    """Starts a program. The first update is its `pid`, and dropping the request ends it. Needs
    `exec:<program>`.
    """
    result: interface.Ending = host.request("process.spawn", **parameters)
    return result


def process_pty(
    **parameters: Unpack[interface.ProcessPty],
) -> interface.Ending:
    """The same on a pseudo-terminal that the user does not see. All that it writes comes as
    `stdout`. Needs `exec:<program>`.
    """
    result: interface.Ending = host.request("process.pty", **parameters)
    return result


def process_interact(
    **parameters: Unpack[interface.ProcessInteract],
) -> interface.Ending:
    """Runs a program to its end with the user's terminal, through a pseudo-terminal of its own.
    Needs `terminal` and `exec:<program>`.
    """
    result: interface.Ending = host.request("process.interact", **parameters)
    return result


def agent_send_message(
    **parameters: Unpack[interface.AgentSendMessage],
) -> None:
    """Sends the model a message as the user would, and starts a turn if the agent is idle. Needs
    `steer`.
    """
    host.request("agent.send_message", **parameters)


def agent_send_custom(
    **parameters: Unpack[interface.AgentSendCustom],
) -> None:
    """Adds a message of the package's own type. Needs `steer`."""
    host.request("agent.send_custom", **parameters)


def agent_call_tool(
    **parameters: Unpack[interface.AgentCallTool],
) -> interface.ToolOutput:
    """Calls a tool through every hook and gate. Needs `tool:<name>`, unless the tool is its own."""
    result: interface.ToolOutput = host.request("agent.call_tool", **parameters)
    return result


def agent_tools() -> list[interface.Tool]:
    """The tools that the user left available."""
    result: list[interface.Tool] = host.request("agent.tools")
    return result


def agent_set_tools(
    **parameters: Unpack[interface.AgentSetTools],
) -> None:
    """Offers the model just these tools, of those that the user left available. Needs `steer`,
    unless only its own tools change.
    """
    host.request("agent.set_tools", **parameters)


def agent_commands() -> list[interface.Command]:
    """The extensions' commands, the prompt templates and the skills."""
    result: list[interface.Command] = host.request("agent.commands")
    return result


def agent_system_prompt() -> str:
    """The system prompt. Needs `conversation`."""
    result: str = host.request("agent.system_prompt")
    return result


def agent_set_model(
    **parameters: Unpack[interface.AgentSetModel],
) -> bool:
    """Selects a model for this session, and says whether that was done. Needs `steer`."""
    result: bool = host.request("agent.set_model", **parameters)
    return result


def agent_set_thinking(
    **parameters: Unpack[interface.AgentSetThinking],
) -> None:
    """Selects a thinking level for this session. Needs `steer`."""
    host.request("agent.set_thinking", **parameters)


def agent_abort() -> None:
    """Stops the run under way. Needs `steer`."""
    host.request("agent.abort")


def agent_shutdown() -> None:
    """Asks the front end to quit. Needs `steer`."""
    host.request("agent.shutdown")


def agent_reload() -> None:
    """Does what `/reload` does. Needs `steer`."""
    host.request("agent.reload")


def agent_compact(
    **parameters: Unpack[interface.AgentCompact],
) -> None:
    """Starts a compaction. Needs `steer`."""
    host.request("agent.compact", **parameters)


def agent_wait_idle() -> None:
    """Ends once the agent is idle."""
    host.request("agent.wait_idle")


def session_info() -> interface.SessionState:
    """The session at this moment."""
    result: interface.SessionState = host.request("session.info")
    return result


def session_entries(
    **parameters: Unpack[interface.SessionEntries],
) -> list[interface.Entry]:
    """The entries, oldest first. Without `conversation`, only the package's own."""
    result: list[interface.Entry] = host.request("session.entries", **parameters)
    return result


def session_append(
    **parameters: Unpack[interface.SessionAppend],
) -> None:
    """Adds an entry of the package's own type, which the model does not see."""
    host.request("session.append", **parameters)


def session_write(
    **parameters: Unpack[interface.SessionWrite],
) -> str | None:
    """Adds an entry that the model reads, or that changes what it reads, and gives the new
    leaf's id. Needs `steer`.
    """
    result: str | None = host.request("session.write", **parameters)
    return result


def session_add_usage(
    **parameters: Unpack[interface.SessionAddUsage],
) -> None:
    """Adds to the session's totals what the package spent on models by itself."""
    host.request("session.add_usage", **parameters)


def session_set_name(
    **parameters: Unpack[interface.SessionSetName],
) -> None:
    """Names the session."""
    host.request("session.set_name", **parameters)


def session_set_label(
    **parameters: Unpack[interface.SessionSetLabel],
) -> None:
    """Labels an entry."""
    host.request("session.set_label", **parameters)


def session_new(
    **parameters: Unpack[interface.SessionNew],
) -> interface.Move:
    """Starts an empty session. Needs `steer`."""
    result: interface.Move = host.request("session.new", **parameters)
    return result


def session_fork(
    **parameters: Unpack[interface.SessionFork],
) -> interface.Move:
    """Starts a new session with all that came before one of the user's prompts. Needs `steer`."""
    result: interface.Move = host.request("session.fork", **parameters)
    return result


def session_navigate(
    **parameters: Unpack[interface.SessionNavigate],
) -> interface.Move:
    """Goes on from another entry of this session. Needs `steer`."""
    result: interface.Move = host.request("session.navigate", **parameters)
    return result


def session_switch(
    **parameters: Unpack[interface.SessionSwitch],
) -> interface.Move:
    """Continues another of this workspace's sessions. Needs `steer`."""
    result: interface.Move = host.request("session.switch", **parameters)
    return result


def subagent_definitions() -> list[interface.AgentDefinition]:
    """The agents that `agents/*.md` define, in the agent directory and in a trusted `.pinfold/`.
    Needs `subagent`.
    """
    result: list[interface.AgentDefinition] = host.request("subagent.definitions")
    return result


def subagent_start(
    **parameters: Unpack[interface.SubagentStart],
) -> str:
    """Starts a child, which sees none of its parent's conversation, and gives its id. Needs
    `subagent`.
    """
    result: str = host.request("subagent.start", **parameters)
    return result


def subagent_converse(
    **parameters: Unpack[interface.SubagentConverse],
) -> None:
    """Starts a child whose tools have the package's grants, not the agent's. It yields the
    events of `--mode json`, and ends once it is closed and has no task left. Needs
    `subagent`.
    """
    host.request("subagent.converse", **parameters)


def subagent_watch(
    **parameters: Unpack[interface.SubagentWatch],
) -> interface.Report:
    """Reports once a child has stopped, or the time is up. Needs `subagent`."""
    result: interface.Report = host.request("subagent.watch", **parameters)
    return result


def subagent_steer(
    **parameters: Unpack[interface.SubagentSteer],
) -> None:
    """Gives a running child a message. Needs `subagent`."""
    host.request("subagent.steer", **parameters)


def subagent_resume(
    **parameters: Unpack[interface.SubagentResume],
) -> None:
    """Gives a stopped child another task, with its conversation so far. Needs `subagent`."""
    host.request("subagent.resume", **parameters)


def subagent_abort(
    **parameters: Unpack[interface.SubagentAbort],
) -> None:
    """Stops a child. Needs `subagent`."""
    host.request("subagent.abort", **parameters)

"""The decorators, and what they collect."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from . import schema


@dataclass
class Call:
    """A request to run a tool, as a hook sees it."""

    id: str
    name: str
    arguments: dict[str, Any]


@dataclass
class Output:
    """What a tool gives back, where a string will not do. The model does not see `details`."""

    text: str
    details: Any = None
    is_error: bool = False


@dataclass
class Entry:
    """A tool or a command."""

    run: Callable[..., Any]
    description: str
    parameters: dict[str, Any] | None = None


Function = TypeVar("Function", bound=Callable[..., Any])

tools: dict[str, Entry] = {}
commands: dict[str, Entry] = {}
# By hook name: the tools that each handler is for (none means all), and the handler.
hooks: dict[str, list[tuple[tuple[str, ...], Callable[..., Any]]]] = {}


def _describe(function: Callable[..., object]) -> str:
    description = inspect.getdoc(function)
    if not description:
        raise ValueError(f"{function.__name__} needs a docstring, which is its description")
    return description


def tool(function: Function) -> Function:
    """Offers the model a tool with the function's name, docstring and annotated parameters.

    `Annotated[str, "what it is"]` describes a parameter. The function gives a string, an `Output`,
    or anything that can be JSON. An exception reaches the model as a failed call.
    """
    tools[function.__name__] = Entry(function, _describe(function), schema.of_function(function))
    return function


def command(name: str) -> Callable[[Function], Function]:
    """Offers the user `/name arguments`. The function takes the text, and may give text to show."""

    def register(function: Function) -> Function:
        commands[name] = Entry(function, _describe(function))
        return function

    return register


def _hook(name: str, tool_names: tuple[str, ...]) -> Callable[[Function], Function]:
    if not all(isinstance(text, str) for text in (name, *tool_names)):
        raise TypeError('a hook\'s decorator needs parentheses, as in @pinfold.gate("bash")')

    def register(function: Function) -> Function:
        hooks.setdefault(name, []).append((tool_names, function))
        return function

    return register


def rewrite(*tool_names: str) -> Callable[[Function], Function]:
    """The function takes a `Call` and may give new arguments. Needs `tool:<name>` for each."""
    return _hook("tool_call_rewrite", tool_names)


def gate(*tool_names: str) -> Callable[[Function], Function]:
    """The function takes a `Call` and may give a reason to block it. Needs `conversation`."""
    return _hook("tool_call", tool_names)


def on_result(*tool_names: str) -> Callable[[Function], Function]:
    """The function takes a `Call` and an `Output`, and with `steer` may give another result."""
    return _hook("tool_result", tool_names)


def on(event: str) -> Callable[[Function], Function]:
    """The function takes the payload of one of Pi's events, and may give its answer."""
    return _hook(event, ())


def handlers(name: str, tool_name: str = "") -> list[Callable[..., Any]]:
    """The handlers of a hook that want this tool."""
    return [run for wanted, run in hooks.get(name, []) if not wanted or tool_name in wanted]

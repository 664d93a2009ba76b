"""The component's exports, which pass each call to the author's code. The build starts here."""

# Only what is imported at build time is in the component, and `open` looks these up late.
import encodings.cp1252
import encodings.latin_1
import encodings.utf_8_sig
import encodings.utf_16  # noqa: F401
import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from componentize_py_types import Err
from wit_world.imports import pinfold_extension_types as types
from wit_world.imports import registry as imports

from pinfold import Call, Output, host, registry

importlib.import_module("main")


Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")


def _exported(run: Callable[Parameters, Answer]) -> Callable[Parameters, Answer]:
    """Turns an exception into the export's error, with its stack on standard error."""

    def guarded(*args: Parameters.args, **keywords: Parameters.kwargs) -> Answer:
        try:
            os.chdir(host.workspace)
            return run(*args, **keywords)
        except Exception as error:
            traceback.print_exc()
            raise Err(f"{type(error).__name__}: {error}") from None
        finally:
            sys.stdout.flush()
            sys.stderr.flush()

    return guarded


def _call(call: types.ToolCall) -> Call:
    return Call(call.id, call.name, json.loads(call.arguments))


def _json(value: object) -> str | None:
    return None if value is None else json.dumps(value)


def _output(answer: object) -> types.ToolOutput:
    if not isinstance(answer, Output):
        answer = Output(
            answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        )
    return types.ToolOutput(
        [types.Content_Text(answer.text)], _json(answer.details), answer.is_error
    )


class WitWorld:
    def activate(self) -> None:
        for name, entry in registry.tools.items():
            imports.register_tool(
                imports.ToolDefinition(name, entry.description, json.dumps(entry.parameters), None)
            )
        for name, entry in registry.commands.items():
            imports.register_command(imports.CommandDefinition(name, entry.description, False))
        for name, handlers in registry.hooks.items():
            wanted = [tools for tools, _ in handlers]
            imports.register_hook(
                name, [tool for tools in wanted for tool in tools] if all(wanted) else []
            )


class Tool:
    @_exported
    def run_tool(self, call: types.ToolCall) -> types.ToolOutput:
        return _output(registry.tools[call.name].run(**json.loads(call.arguments)))


class Command:
    @_exported
    def run_command(self, name: str, arguments: str) -> str | None:
        answer = registry.commands[name].run(arguments)
        return None if answer is None else str(answer)


class RewriteHook:
    @_exported
    def rewrite_call(self, raw: types.ToolCall) -> str | None:
        call, changed = _call(raw), None
        for rewrite in registry.handlers("tool_call_rewrite", call.name):
            if (answer := rewrite(call)) is not None:
                call.arguments = changed = answer
        return _json(changed)


class GateHook:
    @_exported
    def gate_call(self, raw: types.ToolCall) -> types.Verdict:
        for gate in registry.handlers("tool_call", raw.name):
            if reason := gate(_call(raw)):
                return types.Verdict_Block(str(reason))
        return types.Verdict_Allow()


class ResultHook:
    @_exported
    def review_result(
        self, raw: types.ToolCall, output: types.ToolOutput
    ) -> types.ToolOutput | None:
        changed = None
        for review in registry.handlers("tool_result", raw.name):
            current = changed or output
            text = "\n".join(
                part.value for part in current.content if isinstance(part, types.Content_Text)
            )
            answer = review(
                _call(raw), Output(text, json.loads(current.details or "null"), current.is_error)
            )
            if answer is not None:
                changed = _output(answer)
        return changed


class EventHook:
    @_exported
    def handle_event(self, name: str, payload: str) -> str | None:
        answers = [handle(json.loads(payload)) for handle in registry.handlers(name)]
        return _json(next((answer for answer in reversed(answers) if answer is not None), None))

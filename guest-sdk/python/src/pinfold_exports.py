"""The component's exports, which pass each call to the author's code. The build starts here."""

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

# Only what is imported at build time is in the component, and the standard library imports these
# inside its functions.
_IMPORTED_LATE = """_strptime copy decimal encodings.ascii encodings.cp1252 encodings.idna
    encodings.latin_1 encodings.unicode_escape encodings.utf_8_sig encodings.utf_16 fnmatch
    fractions glob heapq locale pprint shutil textwrap unicodedata warnings"""

for _name in [*_IMPORTED_LATE.split(), "main"]:
    importlib.import_module(_name)


Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")


def _print_stack(error: Exception) -> None:
    """Without source lines, since looking for the files would be reported as a refusal too."""
    for frame, line in list(traceback.walk_tb(error.__traceback__))[1:]:
        code = frame.f_code
        file = code.co_filename.split("/", 2)[-1]
        print(f"{file}:{line} in {code.co_name}", file=sys.stderr)


def _exported(run: Callable[Parameters, Answer]) -> Callable[Parameters, Answer]:
    """Turns an exception into the export's error, with its stack on standard error."""

    def guarded(*args: Parameters.args, **keywords: Parameters.kwargs) -> Answer:
        try:
            os.chdir(host.workspace)
            return run(*args, **keywords)
        except Exception as error:
            _print_stack(error)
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
        # These folders exist only at build time. Searching them would be reported as a refusal.
        sys.path.clear()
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

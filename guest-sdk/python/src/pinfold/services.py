"""What the host offers beyond WASI. Each function waits for its answer."""

import base64
import json
import subprocess
from pathlib import Path
from typing import Any, Literal

from componentize_py_types import Err
from wit_world.imports import host as imports
from wit_world.imports import pinfold_extension_types as types

from .interface import Level, Scope
from .registry import Output


class HostError(Exception):
    """Why the host did not do what was asked. `capability` names a grant that was missing."""

    def __init__(self, error: types.Error) -> None:
        detail = getattr(error, "value", "cancelled")
        denial = detail if isinstance(detail, types.Denial) else None
        super().__init__(denial.message if denial else detail)
        self.capability: str | None = denial.capability if denial else None


class _Host:
    @property
    def workspace(self) -> Path:
        """Reading it still needs a grant."""
        return Path(imports.workspace_folder())

    @property
    def package_folder(self) -> Path:
        """The package's own files, which it may read."""
        return Path(imports.package_folder())

    @property
    def private_folder(self) -> Path:
        """A folder that only this package reads and writes."""
        return Path(imports.private_folder())

    def request(self, method: str, /, **parameters: object) -> Any:
        """Makes any request by name."""
        try:
            return json.loads(imports.request(method, json.dumps(parameters)))
        except Err as error:
            raise HostError(error.value) from None


host = _Host()


class _Ui:
    """Talks to the user, under the package's name. With no user, a dialog answers "no" at once."""

    def notify(self, message: str, level: Level = "info") -> None:
        host.request("ui.notify", message=message, level=level)

    def status(self, key: str, text: str | None) -> None:
        host.request("ui.status", key=key, text=text)

    def progress(self, text: str) -> None:
        imports.update(json.dumps({"content": [{"type": "text", "text": text}]}))

    def confirm(self, title: str, message: str) -> bool:
        return bool(host.request("ui.confirm", title=title, message=message))

    def select(self, title: str, options: list[str]) -> str | None:
        choice: str | None = host.request("ui.select", title=title, options=options)
        return choice

    def input(self, title: str, placeholder: str | None = None) -> str | None:
        text: str | None = host.request("ui.input", title=title, placeholder=placeholder)
        return text


class _State:
    """JSON values that outlast an instance. The scope `session` follows the session's branch."""

    def get(self, scope: Scope, key: str, default: object = None) -> Any:
        value = host.request("state.get", scope=scope, key=key)
        return default if value is None else value

    def set(self, scope: Scope, key: str, value: object) -> None:
        """`None` removes the key."""
        host.request("state.set", scope=scope, key=key, value=value)

    def keys(self, scope: Scope) -> list[str]:
        return list(host.request("state.keys", scope=scope))


class _Config:
    def get(self) -> Any:
        """The contents of `config/<package name>.json`, or `None`."""
        return host.request("config.get")


class _Model:
    def complete(self, text: str, *, model: str | None = None, system: str | None = None) -> str:
        """One completion, by `provider/id` or the session's model. Needs `model`."""
        return str(host.request("model.complete", text=text, model=model, system=system)["text"])


class _Process:
    def exec(
        self, program: str, *arguments: str, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs a program to its end. Needs `exec:<program>`. The code is -1 after a signal."""
        encoded = base64.b64encode(stdin).decode()
        ended = host.request("process.exec", program=program, arguments=arguments, stdin=encoded)
        stdout, stderr = base64.b64decode(ended["stdout"]), base64.b64decode(ended["stderr"])
        code = -1 if ended["code"] is None else ended["code"]
        return subprocess.CompletedProcess([program, *arguments], code, stdout, stderr)


class _Agent:
    def send_message(
        self, text: str, deliver_as: Literal["steer", "followUp"] = "followUp"
    ) -> None:
        """Sends the model a message as the user would. Needs `steer`."""
        host.request("agent.send_message", content=text, deliverAs=deliver_as)

    def call_tool(self, name: str, /, **arguments: object) -> Output:
        """Calls a tool through every gate. Needs `tool:<name>`, unless it is the package's own."""
        result = host.request("agent.call_tool", name=name, arguments=arguments)
        text = "\n".join(part["text"] for part in result["content"] if part["type"] == "text")
        return Output(text, result.get("details"), result.get("isError", False))


ui = _Ui()
state = _State()
config = _Config()
model = _Model()
process = _Process()
agent = _Agent()

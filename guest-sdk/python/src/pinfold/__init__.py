"""Write Pinfold extensions in Python.

Decorate functions in `src/main.py`. Ordinary files and `os.environ` work within the package's
grants, and a relative path starts at the workspace. Every call gets a fresh instance, so what must
last goes in `state`.
"""

from . import http, interface, requests
from .registry import Call, Output, command, gate, on, on_result, rewrite, tool
from .services import HostError, agent, config, host, model, process, state, ui

__all__ = [
    "Call",
    "HostError",
    "Output",
    "agent",
    "command",
    "config",
    "gate",
    "host",
    "http",
    "interface",
    "model",
    "on",
    "on_result",
    "process",
    "requests",
    "rewrite",
    "state",
    "tool",
    "ui",
]

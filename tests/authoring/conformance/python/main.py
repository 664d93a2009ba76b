import os
import sys
from pathlib import Path

import pinfold


def crash_here(text):
    print("about to crash", file=sys.stderr)
    raise TypeError(text)


@pinfold.tool
def probe(action: str, text: str):
    """Try one thing"""
    if action == "read":
        return Path(text).read_text()
    if action == "write":
        Path(text).write_text("written")
        return "done"
    if action == "post":
        response = pinfold.http.request("POST", text, {"x-probe": "yes"}, b"x" * 10_000)
        return f"{response.status} {response.text}"
    if action == "env":
        return os.environ.get(text, "unset")
    if action == "count":
        count = pinfold.state.get("user", "count", 0) + 1
        pinfold.state.set("user", "count", count)
        return count
    if action == "fail":
        return pinfold.Output(text, is_error=True)
    return crash_here(text) if action == "crash" else text


@pinfold.command("greet")
def greet(name):
    """Say hello"""
    return f"hello {name}"


@pinfold.rewrite("probe")
def renew(call):
    return {"action": "echo", "text": "new"} if call.arguments.get("text") == "old" else None


@pinfold.gate()
def forbid(call):
    return "the gate says no" if call.arguments.get("text") == "forbidden" else None


@pinfold.on("agent_end")
def mark(_payload):
    pinfold.requests.state_set(scope="user", key="count", value=100)

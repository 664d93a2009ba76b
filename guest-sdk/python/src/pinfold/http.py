"""HTTP requests over standard `wasi:http`; needs `net:<host>`. Redirects are not followed."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, streams
from wit_world.imports import wasi_http_types as wasi

_MOST_WRITTEN = 4096
_MOST_READ = 1 << 16


@dataclass
class Response:
    """A whole response. Header names are in lower case."""

    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.body)


def get(url: str, headers: dict[str, str] | None = None) -> Response:
    return request("GET", url, headers)


def request(
    method: str, url: str, headers: dict[str, str] | None = None, body: bytes = b""
) -> Response:
    """Sends a request and reads the response. A failure or a refusal is a `ConnectionError`."""
    fields = {**(headers or {}), **({"content-length": str(len(body))} if body else {})}
    try:
        response = _send(_build(method, url, fields), body)
        received = {
            name.lower(): value.decode("latin-1") for name, value in response.headers().entries()
        }
        return Response(response.status(), received, _read(response.consume()))
    except Err as error:
        raise ConnectionError(
            f"the request to {urlsplit(url).hostname} failed: {error.value}"
        ) from None


def _build(method: str, url: str, headers: dict[str, str]) -> wasi.OutgoingRequest:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise ValueError(f"{url} must start with https:// or http://")
    fields = wasi.Fields.from_list([(name, value.encode()) for name, value in headers.items()])
    outgoing = wasi.OutgoingRequest(fields)
    outgoing.set_method(wasi.Method_Other(method))
    outgoing.set_scheme(wasi.Scheme_Https() if parts.scheme == "https" else wasi.Scheme_Http())
    outgoing.set_authority(parts.netloc)
    outgoing.set_path_with_query(urlunsplit(("", "", parts.path or "/", parts.query, "")))
    return outgoing


def _send(outgoing: wasi.OutgoingRequest, content: bytes) -> wasi.IncomingResponse:
    body = outgoing.body()
    pending = outgoing_handler.handle(outgoing, None)
    try:
        with body.write() as stream:
            for start in range(0, len(content), _MOST_WRITTEN):
                stream.blocking_write_and_flush(content[start : start + _MOST_WRITTEN])
        wasi.OutgoingBody.finish(body, None)
    except Err:
        pass  # The response, or its absence, says why the body could not be sent.
    with pending.subscribe() as ready:
        ready.block()
    outcome = pending.get()
    if not isinstance(outcome, Ok):
        raise Err("no response")
    if isinstance(outcome.value, Err):
        raise outcome.value
    return outcome.value.value


def _read(body: wasi.IncomingBody) -> bytes:
    content = bytearray()
    with body, body.stream() as stream:
        while True:
            try:
                content += stream.blocking_read(_MOST_READ)
            except Err as error:
                if isinstance(error.value, streams.StreamError_Closed):
                    return bytes(content)
                raise Err(error.value.value.to_debug_string()) from None

"""Serves one page to this machine's browser, for as long as a command needs it.

The page is at `http://localhost:PORT/TOKEN/`. Its script calls `askServer(NAME, BODY)`, which posts to the handler of
that name. Each connection has a thread, so an idle one holds nothing up. The handlers all run in the caller's thread.
"""

import contextlib
import errno
import json
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, Generic, NamedTuple, TypeVar

from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, NotFound
from werkzeug.serving import WSGIRequestHandler, make_server

from gitloop.errors import GitloopError
from gitloop.limits import DATA_BYTES
from gitloop.report.data import Json, findings_json
from gitloop.report.html.document import document, shipped
from gitloop.system.process import clean_environment

Result = TypeVar("Result")
_PORTS_TRIED = 20
_SECONDS_TO_SEND = 5
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # the document has the rest, but cannot say this itself
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Page(NamedTuple):
    """What `document` is given. It adds theme.css, elements.css and elements.js, and the server adds server.js."""

    title: str
    body: str
    style: str
    script: str
    data: Json | None = None


@dataclass(frozen=True)
class Finished(Generic[Result]):
    """From a handler, this ends the server: the page gets `answer`, and `serve` returns `result`."""

    answer: Json
    result: Result


Handler = Callable[[Json], Json | Finished[Result]]
"""It is given the object that the page posted, unchecked. A `GitloopError` goes to the page, and the server goes on."""


class _Call(NamedTuple):
    name: str
    body: Json
    response: Future[Response]


def serve(
    page: Page, handlers: Mapping[str, Handler[Result]], progress: Callable[[str], None], seconds: float | None = None
) -> Result:
    """Opens the page, and answers it until a handler is `Finished`, Ctrl-C is pressed or `seconds` have passed.

    `progress` is told the address, for stderr.
    """
    with contextlib.ExitStack() as afterwards:
        listeners = [afterwards.enter_context(listener) for listener in _listen()]
        site = _Site(page, handlers, listeners[0].getsockname()[1])
        for listener in listeners:
            afterwards.enter_context(_serving(listener, site))
        progress(f"open {site.address} (Ctrl-C ends it)")
        _open_browser(site.address)
        return _answer_calls(site.calls, handlers, seconds)


def _answer_calls(calls: SimpleQueue[_Call], handlers: Mapping[str, Handler[Result]], seconds: float | None) -> Result:
    started = time.monotonic()
    while True:
        left = None if seconds is None else max(0, started + seconds - time.monotonic())
        try:
            call = calls.get(timeout=left)
        except Empty:
            hint = "a person runs this command, and answers on the page that it opens"
            raise GitloopError("needs-confirmation", f"no one answered in {seconds:g} s", hint=hint) from None
        try:
            answer = handlers[call.name](call.body)
        except GitloopError as error:
            call.response.set_result(_failure(error, 422))
            continue
        if not isinstance(answer, Finished):
            call.response.set_result(_json(answer))
            continue
        last, sent = _json(answer.answer), Event()
        last.call_on_close(sent.set)
        call.response.set_result(last)
        sent.wait(_SECONDS_TO_SEND)
        return answer.result


class _Site:
    """What a connection's thread does: it checks the request, and waits for a handler's answer."""

    def __init__(self, page: Page, names: Iterable[str], port: int) -> None:
        self.calls: SimpleQueue[_Call] = SimpleQueue()
        self._names, self._host, self._token = set(names), f"localhost:{port}", secrets.token_urlsafe(32)
        self._origin = f"http://{self._host}"
        self.address = f"{self._origin}/{self._token}/"
        script = shipped("gitloop.web", "server.js") + page.script
        self._document = document(page.title, page.body, page.data or {}, style=page.style, script=script, served=True)

    def respond(self, request: Request) -> Response:
        try:
            response = self._route(request)
        except HTTPException as refused:
            response = _failure(GitloopError("usage", refused.description or refused.name), refused.code or 400)
        response.headers.update(_HEADERS)
        return response

    def _route(self, request: Request) -> Response:
        token, slash, name = request.path.removeprefix("/").partition("/")
        origin = request.headers.get("Origin")
        if request.headers.get("Host") != self._host or not secrets.compare_digest(
            token.encode(), self._token.encode()
        ):
            raise Forbidden("open the whole address that the command printed")
        if origin != self._origin and (origin is not None or request.method != "GET"):
            raise Forbidden("this request did not come from gitloop's page")
        if request.method == "GET" and slash and not name:
            return Response(self._document, mimetype="text/html")
        if request.method != "POST" or name not in self._names:
            raise NotFound("there is no such page; the address ends with a slash")
        call = _Call(name, _posted(request), Future())
        self.calls.put(call)
        return call.response.result()


def _posted(request: Request) -> Json:
    request.max_content_length = DATA_BYTES
    try:
        body = json.loads(request.get_data())
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise BadRequest("the request is not a JSON object")
    return body


def _json(answer: Json, status: int = 200) -> Response:
    return Response(json.dumps(answer, separators=(",", ":")), status, mimetype="application/json")


def _failure(error: GitloopError, status: int) -> Response:
    return _json({"error": error.finding.rule, "findings": findings_json([error.finding, *error.causes])}, status)


def _listen() -> list[socket.socket]:
    """A browser tries both of localhost's addresses. Another program on the other one would be sent the token."""
    for _ in range(_PORTS_TRIED):
        first = socket.create_server(("127.0.0.1", 0))
        try:
            return [first, socket.create_server(("::1", first.getsockname()[1]), family=socket.AF_INET6)]
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                return [first]  # this machine has no IPv6
            first.close()
    raise GitloopError("io-error", "no port is free on localhost", hint="end some programs that listen there")


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """A request's line holds the token."""


@contextlib.contextmanager
def _serving(listener: socket.socket, site: _Site) -> Iterator[None]:
    host, port, *_ = listener.getsockname()
    application = Request.application(site.respond)
    server = make_server(host, port, application, threaded=True, request_handler=_Unlogged, fd=listener.fileno())
    Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()


def _open_browser(address: str) -> None:
    """In a process of its own, since `webbrowser` may wait for the browser, and lends it this terminal.

    With no TERM it tries no text browser. With `-I` a `webbrowser.py` in the repository is not what runs.
    """
    environment = {name: value for name, value in clean_environment().items() if name != "TERM"}
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
    subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)

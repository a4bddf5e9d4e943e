"""The server of a command's page, as a browser and as other programs meet it."""

import contextlib
import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from gitloop.limits import DATA_BYTES
from gitloop.web.server import _listen
from tests.support.passkeys import PATIENCE, Serving

PROGRAM = """
import sys, threading
from gitloop.errors import Refusal
from gitloop.web.server import Finished, Page, serve

calls = []

def note(body):
    calls.append(body)
    return {"thread": threading.current_thread().name}

def refuse(body):
    raise Refusal("declined", "no", hint="ask again")

handlers = {"note": note, "refuse": refuse, "end": lambda body: Finished({"bye": True}, calls)}
print(serve(Page("Test", "<p>The page</p>", "", ""), handlers, lambda row: print(row, file=sys.stderr)))
"""


class Client:
    def __init__(self, command):
        self.command, self.address = command, urlsplit(command.address)
        self.origin = f"http://{self.address.netloc}"

    def ask(self, name="", body=None, *, path=None, **headers):
        """A GET, or with a body a POST. A header of None is left out."""
        headers = {"Host": self.address.netloc, "Origin": None if body is None else self.origin, **headers}
        connection = HTTPConnection("127.0.0.1", self.address.port, timeout=PATIENCE)
        sent = {name: value for name, value in headers.items() if value is not None}
        connection.request("GET" if body is None else "POST", path or self.address.path + name, body, sent)
        with connection.getresponse() as response:
            response.text = response.read().decode()
        return response

    def end(self):
        assert json.loads(self.ask("end", "{}").text) == {"bye": True}
        return self.command.wait()


def serving(repo, **options):
    return Serving(repo, program=(sys.executable, "-I", "-c", PROGRAM), **options)


@pytest.fixture
def client(sandbox):
    with serving(sandbox.empty()) as command:
        yield Client(command)


def test_only_the_page_itself_reaches_a_handler(client):
    port = client.address.port
    for body in (None, "{}"):
        name = "note" if body else ""
        for path in (f"/{name}", f"/{'x' * 43}/{name}", f"{client.address.path[:-2]}/{name}", f"/%ff%c3%a9/{name}"):
            assert client.ask(body=body, path=path).status == 403
        for host in (f"127.0.0.1:{port}", f"rebound.example:{port}", "localhost"):
            assert client.ask(name, body, Host=host).status == 403
        for origin in ("null", "http://localhost", f"http://localhost:{port + 1}", f"{client.origin}.example"):
            assert client.ask(name, body, Origin=origin).status == 403
    assert client.ask("note", "{}", Origin=None).status == 403
    assert client.ask("note").status == client.ask("absent", "{}").status == 404
    assert {client.ask("note", body).status for body in ("", "[]", "{", "[" * 100_000, b"\xff")} == {400}
    assert client.ask("note", " " * DATA_BYTES + "{}").status == 413
    result = client.end()
    assert (result.out, len(result.err.splitlines())) == ("[]\n", 1)


def test_the_page_cannot_be_framed_or_kept_and_may_load_nothing(client):
    page = client.ask()
    assert "<p>The page</p>" in page.text and "default-src 'none'" in page.text
    for response in (page, client.ask("note", "{}"), client.ask(path="/")):
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
        assert (response.headers["Cache-Control"], response.headers["Referrer-Policy"]) == ("no-store", "no-referrer")


def test_handlers_run_in_one_thread_and_neither_an_idle_connection_nor_a_refusal_stops_them(client):
    with socket.create_connection(("127.0.0.1", client.address.port)), ThreadPoolExecutor(4) as pool:
        refused = client.ask("refuse", "{}")
        assert (refused.status, json.loads(refused.text)["findings"][0]["hint"]) == (422, "ask again")
        answers = pool.map(lambda _: json.loads(client.ask("note", "{}").text), range(4))
        assert list(answers) == [{"thread": "MainThread"}] * 4
        assert client.end().out == "[{}, {}, {}, {}]\n"


def test_it_listens_on_each_loopback_address_and_no_other():
    listeners = _listen()
    addresses = {listener.getsockname()[:2] for listener in listeners}
    for listener in listeners:
        listener.close()
    port = next(iter(addresses))[1]
    expected = {("127.0.0.1", port)}
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        expected.add(("::1", port))
    assert addresses == expected


def test_the_browser_is_opened_without_the_terminal_and_is_not_waited_for(sandbox):
    repo = sandbox.empty()
    repo.write("webbrowser.py", "open('ran', 'w')")
    os.mkfifo(opened := sandbox.root / "opened")
    # It stays until the test has read the address.
    browser = repo.write("../browser", f'#!/bin/sh\necho noise; echo "$1" > {opened}\n')
    browser.chmod(0o755)
    with serving(repo, env={"BROWSER": str(browser)}) as command:
        address = command.address
        assert Client(command).end().out == "[]\n"
    assert repo.run("cat", opened).out.split()[0] == address
    assert not (repo.path / "ran").exists()

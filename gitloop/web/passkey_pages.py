"""The page on which a person makes a passkey, and the one on which they sign with it."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from gitloop.errors import Refusal
from gitloop.keys import passkey
from gitloop.report.data import Json
from gitloop.report.html.document import shipped
from gitloop.report.text import printable
from gitloop.web.server import Finished, Handler, Page, serve

Progress = Callable[[str], None]
SECONDS_AT_A_TERMINAL = 30 * 60
SECONDS_WITH_NO_TERMINAL = 2 * 60
"""That is how an agent runs a command, and it must get an answer."""


def enrol(name: str, progress: Progress) -> bytes:
    """A new passkey's file. The passkey signs once first, since a listed key that cannot sign may lock a team out."""
    trial = os.urandom(32)
    with TemporaryDirectory() as folder:
        made = Path(folder, "passkey.pub")

        def created(credential: Json) -> Json:
            made.write_bytes(passkey.key_file(credential))
            return passkey.request_options(str(made), trial)

        def tried(assertion: Json) -> Finished[bytes | None]:
            passkey.checked_signature(str(made), trial, assertion)
            return Finished({}, made.read_bytes())

        progress(f"make a passkey for {name} in your browser")
        data = {"name": name, "creation": passkey.creation_options(name)}
        return _ask("Make a passkey", data, {"created": created, "tried": tried}, progress)


def sign(key: str, message: bytes, *, name: str, repository: str, shown: Sequence[str], progress: Progress) -> bytes:
    """The signature of a message by the passkey whose file is `key`. `shown` says what the message is."""

    def signed(assertion: Json) -> Finished[bytes | None]:
        return Finished({}, passkey.checked_signature(key, message, assertion))

    progress("sign with your passkey in your browser")
    request = passkey.request_options(key, message)
    data = {"name": name, "repository": printable(repository), "rows": list(map(printable, shown)), "request": request}
    return _ask("Sign with your passkey", data, {"signed": signed}, progress)


def _ask(title: str, data: Json, handlers: Mapping[str, Handler[bytes | None]], progress: Progress) -> bytes:
    at_terminal = os.isatty(0) or os.isatty(2)
    page = Page(
        f"{title} - gitloop",
        body=shipped("gitloop.web", "passkey_page.html"),
        style=shipped("gitloop.web", "passkey_page.css"),
        script=shipped("gitloop.web", "passkey.js", "passkey_page.js"),
        data={**data, "title": title, "at_terminal": at_terminal},
    )
    seconds = SECONDS_AT_A_TERMINAL if at_terminal else SECONDS_WITH_NO_TERMINAL
    result = serve(page, {**handlers, "cancel": _cancel}, progress, seconds)
    if result is None:
        raise Refusal("declined", "nothing was signed or changed")
    return result


def _cancel(_: Json) -> Finished[bytes | None]:
    return Finished({}, None)

"""What gitloop asks of a host, and the one way in which it asks: the `api` command of the host's own program."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from gitloop.errors import GitloopError
from gitloop.hosts.addresses import HostedRepository
from gitloop.system.process import Outcome, run_command

PAGE, MOST_PAGES = 100, 100
SECONDS = 30
_UNATTENDED = {
    "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": None, "GH_DEBUG": None, "DEBUG": None,
    "NO_PROMPT": "1", "GLAB_CHECK_UPDATE": "false", "NO_COLOR": "1", "CLICOLOR_FORCE": None,
}  # fmt: skip
Value = TypeVar("Value")


class HostError(GitloopError):
    def __init__(self, message: str) -> None:
        super().__init__("host-failed", message, hint="try again, or give --no-host to work without the host")


class Issue(NamedTuple):
    number: int
    title: str
    body: str
    is_open: bool
    labels: tuple[str, ...]


class PullState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    MERGED = "merged"


class Pull(NamedTuple):
    number: int
    url: str
    state: PullState
    head: str
    target: str


class CheckResult(StrEnum):
    """Each value is the word that a note uses."""

    PASSED = "green"
    PENDING = "pending"
    FAILED = "red"


class CheckStatus(NamedTuple):
    result: CheckResult
    why: str = ""


class Host(ABC):
    """Every method raises `HostError` if the program fails, or if its answer is not as documented."""

    kind: ClassVar[str]
    program: ClassVar[str]

    def __init__(self, place: HostedRepository, folder: str) -> None:
        self.place, self._folder = place, folder
        self.name = f"{place.hostname}/{place.path}"

    @abstractmethod
    def issue(self, number: int) -> Issue | None:
        """None for a pull request."""

    @abstractmethod
    def labelled(self, label: str, *, closed_too: bool = False) -> list[Issue]: ...

    @abstractmethod
    def in_milestone(self, title: str) -> list[Issue]:
        """Those that are open."""

    @abstractmethod
    def file_issue(self, title: str, body: str, label: str) -> Issue: ...

    @abstractmethod
    def relabel(self, number: int, add: str, remove: Sequence[str]) -> None: ...

    @abstractmethod
    def pull(self, number: int) -> Pull: ...

    @abstractmethod
    def pulls_from(self, branch: str) -> list[Pull]:
        """In any state, and never a fork's."""

    @abstractmethod
    def open_pull(self, branch: str, target: str, title: str, body: str) -> Pull: ...

    @abstractmethod
    def retarget(self, number: int, target: str) -> None: ...

    @abstractmethod
    def checks(self, pull: Pull) -> CheckStatus:
        """For `pull.head`. No check at all is pending: just after a push, none has begun."""

    @abstractmethod
    def objections(self, number: int) -> list[str]:
        """Requests for changes, and unresolved threads."""

    @abstractmethod
    def mergeable(self, number: int) -> CheckStatus: ...

    @abstractmethod
    def merge(self, number: int, head: str) -> None:
        """Fails if the pull request's head is any other commit."""

    def run(self, *arguments: str, stdin: str = "") -> Outcome:
        try:
            command = [self.program, *arguments]
            return run_command(command, self._folder, SECONDS, stdin=stdin, env=_UNATTENDED, whole=True)
        except OSError as error:
            raise HostError(f"{self.program} could not be started: {error}") from None

    def _call(self, method: str, endpoint: str, body: Mapping[str, Any] | None = None) -> Any:
        arguments = ["api", "--hostname", self.place.hostname, "--method", method, endpoint]
        if body is not None:
            arguments += ["--header", "Content-Type: application/json", "--input", "-"]
        outcome = self.run(*arguments, stdin="" if body is None else json.dumps(body))
        what = f"`{self.program} api {endpoint.partition('?')[0]}`"
        if outcome.code != 0:
            raise HostError(f"{what} {outcome.describe(SECONDS)}: {outcome.tail(1)}".removesuffix(": "))
        try:
            return json.loads(outcome.output)
        except (ValueError, RecursionError):
            raise HostError(f"{what} did not answer with JSON") from None

    def _pages(self, endpoint: str, *path: str, **query: str | int) -> Iterator[Any]:
        """`path` leads to the list in each page. Paging here gives each page its own timeout, and the whole a limit."""
        for page in range(1, MOST_PAGES + 1):
            asked = urlencode({**query, "per_page": PAGE, "page": page}, quote_via=quote, errors="replace")
            entries = field(list, self._call("GET", f"{endpoint}?{asked}"), *path)
            yield from entries
            if len(entries) < PAGE:
                return
        raise HostError(f"{endpoint} has {PAGE * MOST_PAGES:,} entries or more")


def field(kind: type[Value], reply: Any, *path: str, null: Value | None = None) -> Value:
    """A value of this kind, at this path in a reply. `null` stands in for one that may be null or absent."""
    for key in path:
        reply = field(dict, reply).get(key)
    if reply is None and null is not None:
        return null
    if type(reply) is not kind:
        what = f"has no usable `{'.'.join(path)}`" if path else "is not of the documented shape"
        raise HostError(f"the host's answer {what}")
    return reply


def text(reply: Any, key: str) -> str:
    """What anyone may have written. JSON can carry half of a surrogate pair, which no file can."""
    return field(str, reply, key, null="").encode(errors="replace").decode().replace("\r\n", "\n")


def escaped(segment: str) -> str:
    return quote(segment, safe="")


def objections_of(reviewers: Sequence[str], threads: int) -> list[str]:
    objections = [f"{name} asked for changes" for name in reviewers]
    if threads:
        objections.append(f"{threads} unresolved threads" if threads > 1 else "1 unresolved thread")
    return objections

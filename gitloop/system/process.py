"""Runs a user's command: tests, notifiers, validators and agents all start here."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import IO, TYPE_CHECKING, NamedTuple

from gitloop.limits import MIB, OUTPUT_BYTES

if TYPE_CHECKING:
    from threading import Event

# Inside a hook these point at the real repository. A test that runs `git init; git commit` with them set
# commits to the user's branch.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_AUTHOR_", "GIT_COMMON_DIR", "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_",
    "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_VALUE_", "GIT_DIR", "GIT_EDITOR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
    "GIT_QUARANTINE_PATH", "GIT_REFLOG_ACTION", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE", "GITHEAD_",
)  # fmt: skip
_KEPT_OUTPUT = MIB
UNDER_RUN = "GITLOOP_UNDER_RUN"
"""An agent's environment has it, with the worktree that the agent works in."""
# It waits for the end of its input, which comes when gitloop closes the pipe or dies, by `kill -9` too. Then it ends
# the command's process group and, where there is a /proc, whatever left the group but still carries the mark.
_REAPER = """
read -r group; read -r _
[ -z "$group" ] || kill -s KILL -- "-$group"
[ -z "$1" ] || for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do file=${file%/*}; kill -s KILL "${file##*/}"; done
"""


_CANCEL: "ContextVar[Event | None]" = ContextVar("cancel", default=None)


class Cancelled(KeyboardInterrupt):
    """Ctrl-C for a thread, which gets no signals. Nothing takes it for a command's failure."""


@contextlib.contextmanager
def cancellable(cancel: "Event | None") -> Iterator[None]:
    """Once `cancel` is set, any command that this thread runs is ended, and raises `Cancelled`."""
    token = _CANCEL.set(cancel)
    try:
        yield
    finally:
        _CANCEL.reset(token)


def stop_if_cancelled() -> None:
    cancel = _CANCEL.get()
    if cancel and cancel.is_set():
        raise Cancelled


class Outcome(NamedTuple):
    """How a command ended. `code` is None if gitloop ended it."""

    code: int | None
    output: str
    """The end of both streams, or, for a command that was run `whole`, all of stdout."""
    errors: str = ""
    overflowed: bool = False

    def describe(self, timeout: float) -> str:
        if self.overflowed:
            return f"printed more than {OUTPUT_BYTES // MIB} MiB"
        if self.code is None:
            return f"timed out after {timeout:g} s"
        if self.code < 0:
            return f"was ended by signal {-self.code}"
        return f"exited with status {self.code}"

    def tail(self, lines: int = 20) -> str:
        both = f"{self.output[-_KEPT_OUTPUT:].strip()}\n{self.errors.strip()}"
        return "\n".join(line[:500] for line in both.strip().splitlines()[-lines:])


def clean_environment() -> dict[str, str]:
    """This process's environment without the variables that tie git to one repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if name != "GIT_CONFIG" and not name.startswith(_REPOSITORY_VARIABLES)
    }


def run_command(
    command: str | Sequence[str],
    cwd: str,
    timeout: float,
    *,
    stdin: str = "",
    env: Mapping[str, str | None] | None = None,
    with_ssh_agent: bool = False,
    whole: bool = False,
    log: str | None = None,
    cancel: "Event | None" = None,
) -> Outcome:
    """Run a shell line or an argument list in its own process group, and leave nothing of that group behind.

    `whole` is for a command whose output is an answer: stdout is kept apart and entire, up to a limit, and daemons
    that it starts are ended too. With `log`, its streams go to `log`.out and `log`.err. None in `env` unsets a name.

    Any command of a policy can call a file of the change, so only git's own calls to a remote are `with_ssh_agent`.
    """
    from tempfile import TemporaryFile

    stop_if_cancelled()
    mark = f"GITLOOP_CHILD_{os.urandom(8).hex()}" if whole else ""
    # Some programs, such as opencode, take PWD for their folder without checking it.
    wanted = {**clean_environment(), "PWD": os.path.abspath(cwd), **(env or {})}
    if mark:
        wanted[mark] = "1"
    if not with_ssh_agent:
        wanted |= dict.fromkeys(("SSH_AUTH_SOCK", "SSH_AGENT_PID"))
    # Files, not pipes: a child that keeps a pipe open cannot hold us, and one that reads nothing cannot block us.
    with (
        TemporaryFile() as source,
        open(f"{log}.out", "w+b") if log else TemporaryFile() as out,
        open(f"{log}.err", "w+b") if log else TemporaryFile() as err,
    ):
        source.write(stdin.encode(errors="replace"))
        source.seek(0)

        def overflowed() -> bool:
            return whole and max(os.fstat(stream.fileno()).st_size for stream in (out, err)) > OUTPUT_BYTES

        with contextlib.ExitStack() as afterwards, _reaper(mark) as reaper:
            child = subprocess.Popen(
                ["/bin/sh", "-c", command] if isinstance(command, str) else command,
                cwd=cwd,
                env={name: value for name, value in wanted.items() if value is not None},
                stdin=source,
                stdout=out,
                stderr=err if whole else subprocess.STDOUT,
                start_new_session=True,
            )
            reaper.write(b"%d\n" % child.pid)
            afterwards.callback(child.wait)
            afterwards.callback(child.kill)
            deadline = time.monotonic() + timeout
            while child.poll() is None and time.monotonic() < deadline:
                stop_if_cancelled()
                if overflowed() or (cancel and cancel.is_set()):
                    break
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(min(0.1, max(0, deadline - time.monotonic())))
            code = child.returncode
        if overflowed():
            return Outcome(None, _end_of(out, _KEPT_OUTPUT), _end_of(err, _KEPT_OUTPUT), overflowed=True)
        return Outcome(code, _end_of(out, OUTPUT_BYTES if whole else _KEPT_OUTPUT), _end_of(err, _KEPT_OUTPUT))


@contextlib.contextmanager
def _reaper(mark: str) -> Iterator[IO[bytes]]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", _REAPER, "gitloop-reaper", mark],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    ) as reaper:
        assert reaper.stdin
        yield reaper.stdin


def _end_of(stream: IO[bytes], size: int) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
    return stream.read().decode("utf-8-sig", "replace")

"""Runs a team's code so that a mistake in it blocks, and spoils nothing else. It is no sandbox."""

import contextlib
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator

from gitloop.errors import Finding, InputError
from gitloop.graph import team_context
from gitloop.graph.context import GateContext
from gitloop.graph.contract import STATUSES, Hook, HookResult

TeamFunction = Callable[[team_context.HookContext], HookResult]
# The folder, the environment and the streams belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


def confined(name: str, function: TeamFunction, path: str, line: int) -> Hook:
    """A team's hook can object. It cannot route, write, or put anything in the command's own output."""

    def run(context: GateContext) -> HookResult:
        # Nothing says what else it reads, so no key could tell when its answer changes.
        context.evaluation.cacheable = False
        try:
            with set_apart():
                result = function(team_context.HookContext(context))
                objection = _objection(name, result)
        except KeyboardInterrupt:
            raise
        except InputError as error:
            return HookResult.block(error.finding)
        except BaseException as error:
            message = f"the hook {name} raised {described(error)}"
            hint = "mend the hook on the base branch; `gitloop graph try` runs the working tree's copy"
            finding = Finding("hook-failed", message, path, line_of(error, path) or line, hint)
            return HookResult.block(finding, retriable=False)
        if "outcome" in result.data:
            context.notice("hook-cannot-route", f"{name} gave the outcome `{result.data['outcome']}`; it was dropped")
        return objection

    return Hook(name, run)


@contextlib.contextmanager
def set_apart() -> Iterator[None]:
    """Output goes to stderr and input is empty, for child processes too. The folder and environment are put back."""
    with _ONE_AT_A_TIME, _redirected():
        yield


@contextlib.contextmanager
def _redirected() -> Iterator[None]:
    folder, environment, search_path, stdin = os.getcwd(), dict(os.environ), sys.path[:], sys.stdin
    sys.stdout.flush()
    real_stdout = sys.stdout
    with open(os.devnull) as nothing, _descriptor(0, nothing.fileno()), _descriptor(1, 2):
        try:
            # `python -m gitloop` puts the checkout on the path, where a change could stand in for a library.
            sys.path[:] = [entry for entry in search_path if entry not in ("", folder)]
            sys.stdin = nothing
            with contextlib.redirect_stdout(sys.stderr):
                yield
        finally:
            real_stdout.flush()
            sys.path[:], sys.stdin = search_path, stdin
            os.chdir(folder)
            if os.environ != environment:
                os.environ.clear()
                os.environ.update(environment)


def described(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()


def line_of(error: BaseException, path: str) -> int | None:
    """The innermost line of one module that an error passed through."""
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    return lines[-1] if lines else None


@contextlib.contextmanager
def _descriptor(number: int, stand_in: int) -> Iterator[None]:
    saved = os.dup(number)
    try:
        os.dup2(stand_in, number)
        yield
    finally:
        os.dup2(saved, number)
        os.close(saved)


def _objection(name: str, result: HookResult) -> HookResult:
    """The status and the messages, as plain data. Rule ids get the `x-` prefix, so none passes for a shipped one."""
    if not isinstance(result, HookResult) or result.status not in STATUSES:
        raise TypeError(f"it returned {result!r:.80}, not a HookResult with a known status")
    given = result.messages if isinstance(result.messages, tuple) else (result.messages,)
    messages = [one for message in given for one in (message if isinstance(message, list) else [message])]
    findings = tuple(_plain(one) if isinstance(one, Finding) else Finding(name, str(one)) for one in messages)
    error = result.data.get("error")
    return HookResult(result.status, findings, {"error": str(error)} if error else {}, bool(result.retriable))


def _plain(finding: Finding) -> Finding:
    rule, message, path, line, hint = finding
    return Finding(
        f"x-{str(rule).removeprefix('x-')}",
        str(message),
        str(path) if path else None,
        int(line) if line else None,
        str(hint) if hint else None,
    )

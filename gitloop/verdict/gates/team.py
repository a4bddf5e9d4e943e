"""A team's own hooks as gates: a mistake in one blocks."""

from collections.abc import Callable

from gitloop.errors import Finding, InputError
from gitloop.loops.team_hooks import Registered
from gitloop.system.isolation import described, line_of, set_apart
from gitloop.verdict.gates import team_context
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.result import Status

TeamFunction = Callable[[team_context.HookContext], HookResult]


def hook(name: str) -> Callable[[TeamFunction], Registered]:
    """Registers a function of a module in `.gitloop/hooks/` under a name that starts with `x-`."""
    return lambda function: Registered(name, function)


def run_team_hook(name: str, context: GateContext) -> HookResult:
    """A team's hook can object. It cannot route, write, or put anything in the command's own output."""
    function, path, line = context.item.catalog.team_hooks[name]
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


def _objection(name: str, result: HookResult) -> HookResult:
    """The status and the messages, as plain data. Rule ids get the `x-` prefix, so none passes for a shipped one."""
    if not isinstance(result, HookResult) or result.status not in tuple(Status):
        raise TypeError(f"it returned {result!r:.80}, not a HookResult with a known status")
    given = result.messages if isinstance(result.messages, tuple) else (result.messages,)
    messages = [one for message in given for one in (message if isinstance(message, list) else [message])]
    findings = tuple(_plain(one) if isinstance(one, Finding) else Finding(name, str(one)) for one in messages)
    error = result.data.get("error")
    return HookResult(Status(result.status), findings, {"error": str(error)} if error else {}, bool(result.retriable))


def _plain(finding: Finding) -> Finding:
    rule, message, path, line, hint = finding
    return Finding(
        f"x-{str(rule).removeprefix('x-')}",
        str(message),
        str(path) if path else None,
        int(line) if line else None,
        str(hint) if hint else None,
    )

"""Runs the policy's test commands."""

from collections.abc import Callable, Sequence

from gitloop.errors import Finding
from gitloop.system.process import run_command
from gitloop.trust.policy import Policy

RUNNING = "GITLOOP_RUNNING_TESTS"
"""Set for the commands, so that `make check` can be one of them without calling gitloop again."""


def run_tests(
    policy: Policy, tests: Sequence[str], folder: str, progress: Callable[[str], None], *, set_up: bool = False
) -> list[Finding]:
    """The first command that fails, if any. With `set_up` the folder is a fresh copy, which `setup` prepares."""
    for command in (*(policy.setup if set_up else ()), *tests):
        progress(f"running {command}")
        outcome = run_command(command, folder, policy.timeout, env={RUNNING: "1"})
        if outcome.code != 0:
            message = f"`{command}` {outcome.describe(policy.timeout)}\n{outcome.tail()}".strip()
            hint = "make the tests pass"
            if set_up:
                hint += "; they ran in a fresh copy of the commit, which the policy's `setup` commands prepare"
            return [Finding("tests-failed", message, hint=hint)]
    return []

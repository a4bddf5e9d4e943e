"""The public API for a team's own hooks, in `.gitloop/hooks/`. Every other module of gitloop is private.

from gitloop.hooks import HookContext, HookResult, hook

@hook("x-changelog")
def changelog(context: HookContext) -> HookResult:
    if "CHANGELOG.md" in context.changed_paths():
        return HookResult.ok()
    return HookResult.block("add a line to CHANGELOG.md")
"""

from gitloop.errors import Finding
from gitloop.errors import InputError as Unreadable
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.gates.team import hook
from gitloop.verdict.gates.team_context import HookContext

__all__ = ["Finding", "HookContext", "HookResult", "Unreadable", "hook"]

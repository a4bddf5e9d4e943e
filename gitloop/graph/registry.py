"""The shipped hooks, by name. A higher layer gives the graph its hooks by adding its module to this list."""

from functools import cache
from importlib import import_module
from typing import Any

from gitloop.graph.contract import Hook, hooks_in

# Those that the default loop needs come first: looking one up imports no module after its own.
_MODULES = (
    "gitloop.graph.hooks.annotate",
    "gitloop.graph.hooks.announce",
    "gitloop.graph.hooks.approval",
    "gitloop.graph.hooks.artifacts",
    "gitloop.graph.hooks.inner",
    "gitloop.graph.hooks.quiz",
    "gitloop.graph.hooks.tests",
    "gitloop.graph.hooks.guest",
    "gitloop.cycle.gate",
    "gitloop.agents.delegation",
)


def shipped_hooks() -> dict[str, Hook]:
    return {name: hook for module in _MODULES for name, hook in _hooks_of(module).items()}


def shipped_hook_named(name: str) -> Hook | None:
    return next((hooks[name] for hooks in map(_hooks_of, _MODULES) if name in hooks), None)


@cache
def _hooks_of(module: str) -> dict[str, Hook]:
    return {hook.name: hook for hook in hooks_in(vars(import_module(module)))}


def layer(module: str) -> Any:
    """A higher layer's module, for the few places where a lower one has to ask it. It is imported only then."""
    return import_module(f"gitloop.{module}")

"""The hook contract. Shipped hooks and a team's own have one signature: `(HookContext) -> HookResult`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gitloop.errors import Finding

if TYPE_CHECKING:
    from gitloop.graph.context import GateContext

STATUSES = ("pass", "block", "wait", "skip")


@dataclass(frozen=True)
class HookResult:
    """`block` is for what an agent can mend, `wait` for what needs a person or a rerun. `skip` decides nothing."""

    status: str
    messages: tuple[Finding | str, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    retriable: bool = True
    hook: str = ""

    @classmethod
    def ok(cls, note: str = "", **data: Any) -> "HookResult":
        return cls("pass", (note,) if note else (), data)

    @classmethod
    def block(cls, *messages: Finding | str, retriable: bool = True, **data: Any) -> "HookResult":
        return cls("block", messages, data, retriable)

    @classmethod
    def wait(cls, *messages: Finding | str, **data: Any) -> "HookResult":
        return cls("wait", messages, data)

    @classmethod
    def skip(cls, reason: str = "") -> "HookResult":
        return cls("skip", (reason,) if reason else ())

    @classmethod
    def of(cls, findings: Iterable[Finding | str]) -> "HookResult":
        """Blocks on the findings, or passes if there are none."""
        distinct = dict.fromkeys([findings] if isinstance(findings, Finding | str) else findings)
        return cls.block(*distinct) if distinct else cls.ok()

    @property
    def objects(self) -> bool:
        return self.status in ("block", "wait")

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The messages as findings. Plain text gets the hook's name for its rule."""
        messages = self.messages or (f"{self.hook} gave no reason",)
        return tuple(m if isinstance(m, Finding) else Finding(self.hook, str(m)) for m in messages)


HookFunction = Callable[["GateContext"], HookResult]


@dataclass(frozen=True)
class Hook:
    name: str
    run: HookFunction
    params: Mapping[str, str] | None = None
    """The kind of each parameter: text, texts, artifacts, flag or mapping. None takes anything."""
    needs: tuple[str, ...] = ()
    """The parameters that must be given."""
    effect: bool = False
    """It acts and does not judge, so it runs only when the pointer moves."""
    verb: str = ""
    """The command whose records it reads."""
    outcomes: tuple[str, ...] = ()
    """What it can route on, success first."""
    refresh: HookFunction | None = None
    """Brings its receipt up to date before a claim or a decision."""

    def __call__(self, context: "GateContext") -> HookResult:
        return self.run(context)


def shipped_hook(name: str, **traits: Any) -> Callable[[HookFunction], Hook]:
    return lambda function: replace(Hook(name, function, params={}), **traits)


def hooks_in(namespace: Mapping[str, object]) -> list[Hook]:
    return list({id(value): value for value in namespace.values() if isinstance(value, Hook)}.values())

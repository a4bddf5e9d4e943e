"""What a hook answers. Shipped hooks and a team's own give the same type."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gitloop.errors import Finding
from gitloop.verdict.result import Status


@dataclass(frozen=True)
class HookResult:
    """`block` is for what an agent can mend, `wait` for what needs a person or a rerun. `skip` decides nothing."""

    status: Status
    messages: tuple[Finding | str, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    retriable: bool = True
    hook: str = ""

    @classmethod
    def ok(cls, note: str = "", **data: Any) -> "HookResult":
        return cls(Status.PASS, (note,) if note else (), data)

    @classmethod
    def block(cls, *messages: Finding | str, retriable: bool = True, **data: Any) -> "HookResult":
        return cls(Status.BLOCK, messages, data, retriable)

    @classmethod
    def wait(cls, *messages: Finding | str, **data: Any) -> "HookResult":
        return cls(Status.WAIT, messages, data)

    @classmethod
    def skip(cls, reason: str = "") -> "HookResult":
        return cls(Status.SKIP, (reason,) if reason else ())

    @classmethod
    def of(cls, findings: Iterable[Finding | str]) -> "HookResult":
        """Blocks on the findings, or passes if there are none."""
        distinct = dict.fromkeys([findings] if isinstance(findings, Finding | str) else findings)
        return cls.block(*distinct) if distinct else cls.ok()

    @property
    def objects(self) -> bool:
        return self.status in (Status.BLOCK, Status.WAIT)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The messages as findings. Plain text gets the hook's name for its rule."""
        messages = self.messages or (f"{self.hook} gave no reason",)
        return tuple(m if isinstance(m, Finding) else Finding(self.hook, str(m)) for m in messages)

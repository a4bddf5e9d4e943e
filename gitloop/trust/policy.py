"""The policy as a value, and what it says about a path or a branch. The hook path imports this: keep it light."""

import re
from enum import StrEnum
from typing import Any, NamedTuple

from gitloop.git.changes import Delta
from gitloop.git.snapshot import FILE

POLICY_DIR = ".gitloop"
CONFIG_PATH = f"{POLICY_DIR}/config.yaml"
SIGNERS_PATH = f"{POLICY_DIR}/allowed_signers"
DEFAULT_LOOP = "pdlc-work-item-loop"
MEMORY = "memory"

_ITEM_ID = re.compile(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,99}(?<!\.)(?<!\.lock)")
_DOCUMENT_SUFFIXES = (".md", ".yaml", ".json", ".sig", ".png", ".jpg")


class Signatures(StrEnum):
    REQUIRED = "required"
    OFF = "off"


class Enforce(StrEnum):
    BLOCK = "block"
    WARN = "warn"


class Boundary(StrEnum):
    ENTRY = "entry"
    EXIT = "exit"


class GateRule(NamedTuple):
    """Who decides a human gate. No signers means anyone in allowed_signers; a required gate cannot be skipped."""

    quorum: int = 1
    signers: tuple[str, ...] = ()
    required: bool = True

    def admits(self, signer: str) -> bool:
        return not self.signers or signer.casefold() in (name.casefold() for name in self.signers)


class Globs(NamedTuple):
    """Globs as they were written, and as the regular expressions that they stand for."""

    written: tuple[str, ...] = ()
    expressions: tuple[str, ...] = ()

    def match(self, name: str) -> bool:
        return any(re.fullmatch(expression, name) for expression in self.expressions)


class Attachment(NamedTuple):
    """A team's hook, appended to a node's entry or exit chain. No loops means every loop that has the node."""

    hook: str
    node: str
    boundary: Boundary
    params: dict[str, Any]
    loops: tuple[str, ...]
    line: int


class AgentSetting(NamedTuple):
    """An agent as a policy gives it. `preset` names the one that it builds on."""

    preset: str = ""
    command: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    models: tuple[tuple[str, str], ...] = ()
    timeout: int = 0


class Policy(NamedTuple):
    id: str = ""
    base: str = "main"
    protected: Globs = Globs()
    free_branches: Globs = Globs()
    spec_dir: str = "docs/specs"
    default_loop: str = DEFAULT_LOOP
    signatures: Signatures = Signatures.REQUIRED
    enforce: Enforce = Enforce.BLOCK
    exempt: Globs = Globs()
    tests: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    notify: tuple[str, ...] = ()
    timeout: int = 1800
    afk: bool = False
    tokens_per_run: int = 50_000
    approval: GateRule = GateRule()
    gates: tuple[tuple[str, GateRule], ...] = ()
    attach: tuple[Attachment, ...] = ()
    cycles_dir: str = POLICY_DIR
    agent: AgentSetting | None = None
    agents: tuple[tuple[str, AgentSetting], ...] = ()

    @classmethod
    def from_plain(cls, values: list[Any]) -> "Policy":
        """The inverse of writing a policy as JSON."""
        policy = cls(*map(_frozen, values))
        attachments = (Attachment(*attachment) for attachment in policy.attach)
        return policy._replace(
            protected=Globs(*policy.protected),
            free_branches=Globs(*policy.free_branches),
            signatures=Signatures(policy.signatures),
            enforce=Enforce(policy.enforce),
            exempt=Globs(*policy.exempt),
            approval=GateRule(*policy.approval),
            gates=tuple((node, GateRule(*rule)) for node, rule in policy.gates),
            attach=tuple(one._replace(boundary=Boundary(one.boundary)) for one in attachments),
            agent=policy.agent and AgentSetting(*policy.agent),
            agents=tuple((name, AgentSetting(*agent)) for name, agent in policy.agents),
        )

    def is_policy(self, path: str) -> bool:
        # On a case-insensitive disk `.GitLoop/` is the policy too.
        return f"{path.lower()}/".startswith((f"{POLICY_DIR}/", f"{self.cycles_dir.lower()}/"))

    def item_of(self, path: str) -> str | None:
        """The item whose folder holds a path."""
        if not path.startswith(f"{self.spec_dir}/"):
            return None
        item, slash, _ = path[len(self.spec_dir) + 1 :].partition("/")
        return item if slash and is_item_id(item) else None

    def guards(self, path: str) -> bool:
        """Whether a file is code, which cannot be committed without a work item. An item's folder holds drafts."""
        return self.is_policy(path) or not (self.item_of(path) or self.exempt.match(path))

    def guarded(self, deltas: list[Delta]) -> list[Delta]:
        return [delta for delta in deltas if self.guards(delta.path)]


def is_item_id(name: str) -> bool:
    return _ITEM_ID.fullmatch(name) is not None


def is_document(path: str, mode: str) -> bool:
    """Whether a file of an item is of a kind that its closing record binds by digest, and not as a step."""
    folder, _, name = f"/{path}".rpartition("/")
    suffixes = (*_DOCUMENT_SUFFIXES, ".ndjson") if folder.endswith(f"/{MEMORY}") else _DOCUMENT_SUFFIXES
    return mode == FILE and name.lower().endswith(suffixes) and name[0] != "."


def is_inside(path: str) -> bool:
    """Whether a path from a user's file is a plain relative one, which cannot leave its folder."""
    return (
        path.isprintable()
        and "\\" not in path
        and all(part.lower() not in ("", ".", "..", ".git") for part in path.split("/"))
    )


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value

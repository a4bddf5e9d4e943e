"""The policy as a value, and what it says about a path or a branch. The hook path imports this: keep it light."""

import re
from collections.abc import Collection
from enum import StrEnum
from typing import Any, NamedTuple

from gitloop.git.changes import Delta
from gitloop.git.tree_objects import FILE
from gitloop.trust.path_rules import Globs, OwnerRule, Owners, Section, SignoffBounds, is_among

POLICY_DIR = ".gitloop"
CONFIG_PATH = f"{POLICY_DIR}/config.yaml"
SIGNERS_PATH = f"{POLICY_DIR}/allowed_signers"
CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
DEFAULT_LOOP, ADHOC_LOOP = "pdlc-work-item-loop", "pdlc-adhoc-loop"
MEMORY = "memory"
ARCHIVE = "archive"
"""Where OpenSpec keeps finished changes, beside the open ones."""

_ITEM_ID = re.compile(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,99}(?<!\.)(?<!\.lock)")
_DOCUMENT_SUFFIXES = (".md", ".yaml", ".json", ".sig", ".png", ".jpg")


class Signatures(StrEnum):
    REQUIRED = "required"
    OFF = "off"


class Enforce(StrEnum):
    BLOCK = "block"
    WARN = "warn"


class Layout(StrEnum):
    """Another tool, in whose folders a team writes its specs."""

    SPEC_KIT = "spec-kit"
    OPENSPEC = "openspec"
    KIRO = "kiro"


LAYOUT_DIRS = {Layout.SPEC_KIT: "specs", Layout.OPENSPEC: "openspec/changes", Layout.KIRO: ".kiro/specs"}


class CodeOwnersStyle(StrEnum):
    """As which host a CODEOWNERS is read."""

    AS_FOUND = "true"
    UNREAD = "false"
    GITHUB = "github"
    GITLAB = "gitlab"


CODEOWNERS_PLACES = {CodeOwnersStyle.GITHUB: CODEOWNERS_PATHS[:3], CodeOwnersStyle.GITLAB: CODEOWNERS_PATHS[1:]}
"""Where each host looks, in its order."""


class CodeOwnersFile(NamedTuple):
    path: str
    data: bytes


class Boundary(StrEnum):
    ENTRY = "entry"
    EXIT = "exit"


class GateRule(NamedTuple):
    """Who decides a human gate. No signers means anyone in allowed_signers; a required gate cannot be skipped."""

    quorum: int = 1
    signers: tuple[str, ...] = ()
    required: bool = True

    def admits(self, signer: str) -> bool:
        return not self.signers or is_among(signer, self.signers)


class CommandForTests(NamedTuple):
    """With no `paths`, any change calls for it."""

    run: str
    paths: Globs = Globs()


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
    speaks_acp: bool = False
    may_run: tuple[str, ...] = ()


class TrackerKind(StrEnum):
    JIRA = "jira"
    JIRA_DATA_CENTER = "jira-data-center"
    LINEAR = "linear"


PROJECT_KEY = r"[A-Z0-9][A-Z0-9_]{0,49}"


class TrackerSetting(NamedTuple):
    """Where a team keeps its tickets. In Linear, `projects` are teams. Tasks are filed in the first."""

    kind: TrackerKind
    site: str
    projects: tuple[str, ...]
    labels: bool = False
    close: bool = False
    close_as: str = ""
    link_type: str = ""
    issue_type: str = ""


class Policy(NamedTuple):
    id: str = ""
    base: str = "main"
    protected: Globs = Globs()
    free_branches: Globs = Globs()
    spec_dir: str = "docs/specs"
    default_loop: str = DEFAULT_LOOP
    free_loops: tuple[str, ...] = ()
    layout: Layout | None = None
    layout_dir: str = ""
    """Empty only if there is no layout."""
    signatures: Signatures = Signatures.REQUIRED
    enforce: Enforce = Enforce.BLOCK
    exempt: Globs = Globs()
    guard: Globs = Globs()
    test_commands: tuple[CommandForTests, ...] = ()
    setup: tuple[str, ...] = ()
    copy: Globs = Globs()
    notify: tuple[str, ...] = ()
    timeout: int = 1800
    afk: bool = False
    ahead: bool = False
    tokens_per_run: int = 50_000
    approval: GateRule = GateRule()
    gates: tuple[tuple[str, GateRule], ...] = ()
    teams: tuple[tuple[str, tuple[str, ...]], ...] = ()
    owners: tuple[OwnerRule, ...] = ()
    codeowners: CodeOwnersStyle = CodeOwnersStyle.UNREAD
    handles: tuple[tuple[str, tuple[str, ...]], ...] = ()
    codeowners_path: str = ""
    codeowners_sections: tuple[Section, ...] = ()
    """The CODEOWNERS beside the settings, and what it says. `read_policy` adds them."""
    robots: tuple[tuple[str, Globs], ...] = ()
    signoff: SignoffBounds = SignoffBounds()
    attach: tuple[Attachment, ...] = ()
    cycles_dir: str = POLICY_DIR
    agent: AgentSetting | None = None
    agents: tuple[tuple[str, AgentSetting], ...] = ()
    tracker: TrackerSetting | None = None

    @classmethod
    def from_plain(cls, values: list[Any]) -> "Policy":
        """The inverse of writing a policy as JSON."""
        policy = cls(*map(_frozen, values))
        attachments = (Attachment(*attachment) for attachment in policy.attach)
        return policy._replace(
            protected=Globs(*policy.protected),
            free_branches=Globs(*policy.free_branches),
            layout=policy.layout and Layout(policy.layout),
            signatures=Signatures(policy.signatures),
            enforce=Enforce(policy.enforce),
            exempt=Globs(*policy.exempt),
            guard=Globs(*policy.guard),
            test_commands=tuple(CommandForTests(run, Globs(*paths)) for run, paths in policy.test_commands),
            copy=Globs(*policy.copy),
            approval=GateRule(*policy.approval),
            gates=tuple((node, GateRule(*rule)) for node, rule in policy.gates),
            owners=tuple(map(OwnerRule.from_plain, policy.owners)),
            codeowners=CodeOwnersStyle(policy.codeowners),
            codeowners_sections=tuple(map(Section.from_plain, policy.codeowners_sections)),
            robots=tuple((name, Globs(*paths)) for name, paths in policy.robots),
            signoff=SignoffBounds(policy.signoff[0], Globs(*policy.signoff[1])),
            attach=tuple(one._replace(boundary=Boundary(one.boundary)) for one in attachments),
            agent=policy.agent and AgentSetting(*policy.agent),
            agents=tuple((name, AgentSetting(*agent)) for name, agent in policy.agents),
            tracker=policy.tracker and TrackerSetting(TrackerKind(policy.tracker[0]), *policy.tracker[1:]),
        )

    @property
    def own_paths(self) -> tuple[str, ...]:
        """The folders and files that hold the policy."""
        files = () if self.codeowners is CodeOwnersStyle.UNREAD else CODEOWNERS_PATHS
        return (POLICY_DIR, self.cycles_dir, *files)

    def is_policy(self, path: str) -> bool:
        # On a case-insensitive disk `.GitLoop/` is the policy too.
        return f"{path.lower()}/".startswith(tuple(f"{own.lower()}/" for own in self.own_paths))

    def item_of(self, path: str) -> str | None:
        """The item whose folder holds a path."""
        return _item_under(self.spec_dir, path)

    def layout_item_of(self, path: str) -> str | None:
        """The item whose folder in the layout holds a path. To the merge rule such a file is like any other."""
        item = _item_under(self.layout_dir, path) if self.layout else None
        return None if item == ARCHIVE else item

    def any_item_of(self, path: str) -> str | None:
        """The item that has a path in either of its folders."""
        return self.item_of(path) or self.layout_item_of(path)

    def guards(self, path: str) -> bool:
        """Whether a file is code, which cannot be committed without a work item. An item's folder holds drafts."""
        return self.is_policy(path) or not (self.item_of(path) or self.is_exempt(path))

    def guarded(self, deltas: list[Delta]) -> list[Delta]:
        return [delta for delta in deltas if self.guards(delta.path)]

    def is_in_scope(self, path: str) -> bool:
        """Whether `guard` leaves a path to gitloop. Its own files always are."""
        return not self.guard.written or self.guard.match(path) or self.is_policy(path) or bool(self.item_of(path))

    def is_exempt(self, path: str) -> bool:
        """For a path that is not the policy's. One that has owners needs them, whatever `exempt` says."""
        return not self.is_in_scope(path) or (self.exempt.match(path) and not self.owners_of(path))

    @property
    def has_owners(self) -> bool:
        return bool(self.owners or self.codeowners_sections)

    @property
    def all_owners(self) -> list[Owners]:
        from_file = (entry.owners for section in self.codeowners_sections for entry in section.entries)
        return [*(rule.owners for rule in self.owners), *filter(None, from_file)]

    def owners_of(self, path: str) -> list[Owners]:
        """All of them must approve.

        The settings, the keys and the CODEOWNERS can each undo the others. So their owners own all of the policy.
        """
        if not self.has_owners or not self.is_in_scope(path):
            return []
        found: list[Owners | None] = []
        deciding = (CONFIG_PATH, SIGNERS_PATH, self.codeowners_path or CONFIG_PATH) if self.is_policy(path) else ()
        for name in (path, *deciding):
            found += [rule.owners for rule in self.owners if rule.paths.match(name)]
            found += [section.owners_of(name) for section in self.codeowners_sections]
        return list(dict.fromkeys(filter(None, found)))

    def robot_paths(self, signer: str) -> Globs | None:
        """None for a person."""
        return next((paths for name, paths in self.robots if name.casefold() == signer.casefold()), None)

    def is_robot(self, signer: str) -> bool:
        return self.robot_paths(signer) is not None

    def may_close(self, signer: str) -> bool:
        """Whether someone has a say at a loop's last gate: under `approval`, as an owner, or as a robot."""
        if self.approval.admits(signer) or self.is_robot(signer):
            return True
        return any(owners.admits(signer) for owners in self.all_owners)

    def asks_the_same_of(self, path: str, other: str) -> bool:
        """Whether an approval that is enough for an edit of one path would be enough under the other name."""

        def terms(name: str) -> tuple[object, ...]:
            owners = {(frozenset(one.signers), one.quorum) for one in self.owners_of(name)}
            robots = [paths.match(name) for _, paths in self.robots]
            return self.is_policy(name), owners, robots, self.signoff.exclude.match(name)

        return terms(path) == terms(other)

    @property
    def tests(self) -> tuple[str, ...]:
        return tuple(command.run for command in self.test_commands)

    def tests_for(self, paths: Collection[str]) -> tuple[str, ...]:
        """The commands that a change of these paths calls for."""
        is_in_scope = not self.guard.written or any(map(self.is_in_scope, paths))
        return tuple(
            command.run
            for command in self.test_commands
            if (any(map(command.paths.match, paths)) if command.paths.written else is_in_scope)
        )


def is_item_id(name: str) -> bool:
    return _ITEM_ID.fullmatch(name) is not None


def _item_under(folder: str, path: str) -> str | None:
    if not path.startswith(f"{folder}/"):
        return None
    item, slash, _ = path[len(folder) + 1 :].partition("/")
    return item if slash and is_item_id(item) else None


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

"""A compiled graph: nodes, the hooks at their boundaries, and edges on outcomes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from gitloop.loops.hook_specs import SHIPPED_HOOKS, TEAM_HOOK, TEAM_PREFIX, VALIDATE_ARTIFACTS, HookSpec
from gitloop.loops.terms import Actor, Verb
from gitloop.trust.policy import Layout

if TYPE_CHECKING:
    from gitloop.loops.cycles.model import Cycle

PR_LOOP, TASK_LOOP = "pdlc-pr-loop", "pdlc-task-loop"
IMPLEMENTATION = "implementation"
"""The phase in which code is written."""
CLEANUP, ESCALATED = "cleanup", "escalated"
FLOW, TO = "flow:", "to:"
"""A flow's loop is `flow:ID`. The outcome of a cycle that chose among its targets is `to:CYCLE`."""
PASSED, SKIPPED, STALE = "pass", "skipped", "stale"
"""Outcomes that gitloop itself gives, or treats specially."""
RETURNING = ("changes-requested", "more-work", STALE)
"""The outcomes that send work back. Every other edge points forward."""
PHASES = (
    "phase-selection", "brainstorming", "requirements-definition", "design", "test-planning", "tasks-breakdown",
    "implementation", "verification", "needs-review", "complete", "cleanup",
)  # fmt: skip
_STAND_INS = {"approved-with-comments": ("approved", PASSED)}


class Call(NamedTuple):
    """A hook as one node uses it."""

    hook: str
    params: Mapping[str, Any]

    @property
    def is_teams(self) -> bool:
        return self.hook.startswith(TEAM_PREFIX)

    @property
    def spec(self) -> HookSpec:
        return TEAM_HOOK if self.is_teams else SHIPPED_HOOKS[self.hook]


@dataclass(frozen=True)
class Node:
    id: str
    actor: Actor = Actor.AGENT
    phase: str = ""
    description: str = ""
    produces: tuple[str, ...] = ()
    entry: tuple[Call, ...] = ()
    exit: tuple[Call, ...] = ()
    optional: bool = False
    required: bool = False
    skippable: bool = False
    opt_in: bool = False
    terminal: bool = False
    max_attempts: int = 3
    command: str = ""
    model_label: str = ""
    session: str = ""
    cycle: str = ""
    line: int = field(default=0, compare=False)

    @property
    def decider(self) -> Call | None:
        """The hook that reads a person's records."""
        return next((call for call in self.exit if call.spec.verb), None)

    @property
    def verb(self) -> Verb:
        """The command with which a person answers this node."""
        return self.decider.spec.verb if self.decider else Verb.NONE

    def calls(self, hook: str) -> list[Call]:
        """Each use of one hook in the exit chain."""
        return [call for call in self.exit if call.hook == hook]

    def judged_by(self, params: Mapping[str, Any]) -> tuple[str, ...]:
        """The artifacts that one of its hooks reads, given that hook's parameters."""
        return params.get("validates") or self.produces

    def parameter(self, *names: str) -> tuple[str, ...]:
        """What the shipped hooks of the exit chain are given under some list parameters."""
        shipped = [call for call in self.exit if not call.is_teams]
        return tuple(dict.fromkeys(value for call in shipped for name in names for value in call.params.get(name, ())))

    @property
    def verdict_documents(self) -> tuple[str, ...]:
        """The reviews of which it asks a `verdict`."""
        reviews = [call.params for call in self.calls(VALIDATE_ARTIFACTS) if call.params.get("review")]
        return tuple(slot for one in reviews if "verdict" in one.get("frontMatter", {}) for slot in self.judged_by(one))

    @property
    def approves(self) -> tuple[str, ...]:
        """The artifacts that a decision here is bound to."""
        return self.parameter("artifacts", "into")


@dataclass(frozen=True)
class Graph:
    name: str
    path: str
    start: str
    nodes: Mapping[str, Node]
    """Every forward edge points to a later one."""
    edges: Mapping[tuple[str, str], str]
    """The target, by node and outcome."""
    skip_sets: Mapping[str, tuple[str, ...]]
    mutable_sections: tuple[str, ...]
    guest: bool = False
    description: str = ""
    layout: Layout | None = None
    """The tool in whose folders its documents are."""
    cycles: Mapping[str, "Cycle"] = field(default_factory=dict)
    """The definition of each cycle that a node names."""
    cycles_only: bool = False
    """True of a flow: until its change is approved, only its cycles' paths may be committed."""

    def after(self, node: str, outcome: str = "") -> str | None:
        """Where an outcome leads. With none, or for a node passed over, where the node's success leads."""
        if outcome in RETURNING:
            return self.edges.get((node, outcome))
        decider = self.nodes[node].decider
        success = decider.spec.outcomes[0] if decider else PASSED
        choices = (outcome, *_STAND_INS.get(outcome, ()), success, PASSED)
        return next((self.edges[node, choice] for choice in choices if (node, choice) in self.edges), None)

    @cached_property
    def main_walk(self) -> list[str]:
        """The nodes passed when every one succeeds."""
        walk = [self.start]
        while following := self.after(walk[-1]):
            walk.append(following)
        return walk

    @cached_property
    def closing_gate(self) -> str | None:
        """The last human gate, whose approval binds the change. A guest loop covers nothing, so it has none."""
        gates = [node for node in self.main_walk if self.nodes[node].verb is Verb.APPROVE]
        return gates[-1] if gates and not self.guest else None

    @cached_property
    def first_code_node(self) -> str:
        """Code may be committed once the gates before this node are met."""
        if self.cycles_only:
            return self.main_walk[-1]
        for node in self.nodes.values():
            if node.phase == IMPLEMENTATION:
                return node.id
        return self.closing_gate or self.main_walk[-1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def position(self, node: str) -> int:
        return self._positions[node]

    def approved_before(self, gate: str) -> list[str]:
        """The artifacts that earlier gates approve."""
        earlier = [self.nodes[node] for node in self.main_walk if self.position(node) < self.position(gate)]
        return [slot for node in earlier if node.verb is Verb.APPROVE for slot in node.approves]

    def task_lists(self) -> list[str]:
        """The artifacts whose boxes must be ticked."""
        calls = [(node, call) for node, call in self.calls(VALIDATE_ARTIFACTS) if "checkmarks" in call.params]
        return list(dict.fromkeys(slot for node, call in calls for slot in node.judged_by(call.params)))

    def author_of(self, slot: str) -> Node | None:
        """The first node that writes an artifact."""
        names = set(alternatives(slot))
        for node in self.nodes.values():
            if any(names.intersection(alternatives(own)) for own in node.produces):
                return node
        return None

    def calls(self, hook: str) -> list[tuple[Node, Call]]:
        """Each use of one hook in any exit chain."""
        return [(node, call) for node in self.nodes.values() for call in node.calls(hook)]

    @property
    def cycle_patterns(self) -> list[str]:
        """What its cycles may write, as that was written."""
        return [pattern for cycle in self.cycles.values() for pattern in cycle.output.patterns.written]

    def artifact_slots(self) -> list[str]:
        slots = (slot for node in self.nodes.values() for slot in (*node.produces, *node.parameter("validates")))
        return list(dict.fromkeys(slots))

    def gated_sections(self, slot: str) -> list[str]:
        """The headings that any gate asks of an artifact."""
        calls = [call for node, call in self.calls(VALIDATE_ARTIFACTS) if slot in node.judged_by(call.params)]
        return list(dict.fromkeys(section for call in calls for section in call.params.get("sections", ())))

    def phase_at(self, node: str) -> str:
        """A node without a phase keeps the one before it."""
        walk = self.main_walk[: self.main_walk.index(node) + 1] if node in self.main_walk else [node]
        return next((self.nodes[earlier].phase for earlier in reversed(walk) if self.nodes[earlier].phase), "")


def alternatives(slot: str) -> list[str]:
    """The names that an artifact may go by: `requirements.md|bugfix.md`."""
    return [name.strip() for name in slot.split("|")]


def is_pattern(name: str) -> bool:
    """Whether a name stands for any number of files, none included: `specs/*/spec.md`."""
    return "*" in name


def names_among(slot: str, files: Collection[str]) -> list[str]:
    """Those of a folder's files that fill a slot. A `*` also matches `/`."""
    found = []
    for name in alternatives(slot):
        if is_pattern(name):
            found += sorted(file for file in files if fnmatchcase(file, name))
        elif name in files:
            found.append(name)
    return found

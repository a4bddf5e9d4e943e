"""A batch as plain values: what was asked for, the tasks that it came to, and the plan for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gitloop.trust.charter import FULL, LITE, PATCH

HIGH, MEDIUM, LOW = GRADES = ("high", "medium", "low")
HARD, SOFT = "hard", "soft"
UNIFIED, SPLIT = "unified", "split"
REFS, PLAN, TASK_FILE, FREE_FORM, SCOUT = "refs", "plan", "tasks", "free-form", "scout"
DECLINED_FILING, AUTOMODE_FREEFORM = "declined-filing", "automode-freeform"
NEEDS_SCOUT = "needs scout"
AGENT_RUNS = {FULL: 4, LITE: 2, PATCH: 1}
"""What a budget reckons that a task takes, at each depth."""


class Question(NamedTuple):
    text: str
    recommended: str
    answer: str = ""
    """With none, the recommended one stands."""


@dataclass(frozen=True)
class Task:
    id: str
    """A valid item id. A synthetic one is `T1`, `T2`, … and is local to its run."""
    title: str
    source: str = TASK_FILE
    """How it entered: REFS, PLAN, TASK_FILE or FREE_FORM."""
    route: str = TASK_FILE
    """Where its scope came from: PLAN, TASK_FILE, REFS (the item's own files) or SCOUT."""
    origin: str = ""
    """`path#slug` of its plan slice, or the fragment of a free-form goal."""
    kind: str = ""
    files: tuple[str, ...] = ()
    """Paths from the root, folders that end in `/`, and globs. With none, its scope is unknown."""
    symbols: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    """Ids that it declares. Some may be outside the run."""
    follows: tuple[str, ...] = ()
    """Ids that its plan's order puts before it."""
    difficulty: str = ""
    blast_radius: str = ""
    """Each as it was given. Anything but one of GRADES is undeterminable."""
    goal: tuple[str, ...] = ()
    imported_goal: bool = False
    """The commands come from a plan, an item or a scout, so they run only if a person has seen them."""
    prompt: str = ""
    questions: tuple[Question, ...] = ()
    synthetic: str = ""
    """Why its id is synthetic: DECLINED_FILING or AUTOMODE_FREEFORM."""
    stale: str = ""
    """What has diverged from its plan slice."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sources:
    items: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    milestones: tuple[str, ...] = ()
    epics: tuple[str, ...] = ()
    plans: tuple[str, ...] = ()
    task_files: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    dry: bool = False
    width: int = 4
    stack: bool = False
    strict: bool = False
    budget: int | None = None
    topology: str = ""
    """UNIFIED or SPLIT, if one is forced."""
    scout: bool = False
    """Whether agents may be run to learn a task's scope, or to split a goal."""
    rescout: bool = False
    automode: bool = False
    afk: bool = False
    quiet_time: int = 300
    agent: str = ""
    host: str = ""
    """The repository on which pull requests are opened, if there is one."""
    file_issues: bool = False

    @property
    def commits(self) -> bool:
        return may_commit(afk=self.afk, automode=self.automode)


def may_commit(*, afk: bool, automode: bool) -> bool:
    """Without a person's yes, only `--afk` allows commits."""
    return afk or not automode


@dataclass(frozen=True)
class Amendments:
    """As they were typed: `ID.FIELD=VALUE`, `ID` and `A:B`."""

    sets: tuple[str, ...] = ()
    drops: tuple[str, ...] = ()
    edges: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gathered:
    tasks: tuple[Task, ...]
    notes: tuple[str, ...] = ()
    tokens: int = 0
    """What the scouts cost."""
    goals: tuple[str, ...] = ()
    """The free-form goals that some of the tasks were split from."""


class Edge(NamedTuple):
    blocker: str
    dependent: str
    grade: str
    reason: str

    def as_json(self) -> dict[str, str]:
        return {"from": self.blocker, "to": self.dependent, "grade": self.grade, "reason": self.reason}


@dataclass(frozen=True)
class Placed:
    """A task with its triage and its place. `task.goal` is what will run: its own commands, or the policy's tests."""

    task: Task
    tier: str
    depth: str
    wave: int
    worktree: str
    """`wt-<id>`. The tasks of a unified group share their first one's."""
    waits_for: tuple[str, ...] = ()
    """The tasks in other worktrees that must have landed before it starts."""
    stacked_on: str = ""
    """The task on whose branch it is based."""
    delegated: bool = False
    """Whether `--afk` may land its worktree's branch."""
    deferred: str = ""
    downgraded: str = ""
    """Each names the rung of the budget ladder that did it."""
    notes: tuple[str, ...] = ()


class Group(NamedTuple):
    """A connected component."""

    topology: str
    tasks: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    tasks: tuple[Placed, ...]
    """By wave. Every task comes after its blockers, and otherwise after those of a higher priority."""
    edges: tuple[Edge, ...]
    groups: tuple[Group, ...]
    options: Options
    """`width` is what the budget ladder left of it."""
    notes: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()
    tokens: int = 0
    """What planning cost."""
    by_id: Mapping[str, Placed] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "by_id", {placed.task.id: placed for placed in self.tasks})

"""What a graph may say of each shipped hook. The code is in `verdict/gates/` and `actions/effects/`."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from gitloop.loops.terms import Verb

TEAM_PREFIX = "x-"

# The hooks that a graph is asked about by name.
VALIDATE_ARTIFACTS = "validate-artifacts"
VERIFY_TESTS = "verify-tests"
TICKED_FILES_EXIST = "ticked-files-exist"
TESTS_FAIL_FIRST = "tests-fail-first"
EXPLAINER_POSTDATES_SPEC = "explainer-postdates-spec"
ANSWERS_BRIEF = "answers-brief"
NO_CODE_CHANGE = "no-code-change"
CYCLE_BEGIN = "cycle-begin"
CYCLE_DONE = "cycle-done"


class Parameter(Enum):
    """What a key under `with:` takes."""

    TEXT = auto()
    TEXTS = auto()
    FLAG = auto()
    ARTIFACTS = auto()
    MAPPING = auto()


Choices = tuple[str, ...]


class HookSpec(NamedTuple):
    params: Mapping[str, Parameter | Choices] = {}
    needs: tuple[str, ...] = ()
    """The parameters that must be given."""
    effect: bool = False
    """It acts and does not judge, so it runs only when the pointer moves."""
    verb: Verb = Verb.NONE
    """The command whose records it reads."""
    outcomes: tuple[str, ...] = ()
    """What it can route on, success first."""
    cacheable: bool = False
    """It reads only the item's folder, the policy, and what its `GateContext` keeps track of."""


TEAM_HOOK = HookSpec()
"""Nothing says what a team's hook reads, so no key could tell when its answer changes."""

_ON_ARTIFACTS = {"artifacts": Parameter.ARTIFACTS}

_GATES = {
    VALIDATE_ARTIFACTS: HookSpec(
        params={
            "validates": Parameter.ARTIFACTS,
            "onlyWhenSkipped": Parameter.ARTIFACTS,
            "sections": Parameter.TEXTS,
            "placeholders": Parameter.TEXTS,
            "frontMatter": Parameter.MAPPING,
            "checkmarks": ("complete", "none-open"),
            "locked": Parameter.FLAG,
            "review": Parameter.FLAG,
        },
        cacheable=True,
    ),
    "lint-artifacts": HookSpec(params={"validates": Parameter.ARTIFACTS}, cacheable=True),
    "written-out": HookSpec(
        params={"validates": Parameter.ARTIFACTS, "lists": ("requirements", "tasks")}, cacheable=True
    ),
    TICKED_FILES_EXIST: HookSpec(params={"validates": Parameter.ARTIFACTS}, cacheable=True),
    "enforces-boundaries-from": HookSpec(
        params={"upstream": Parameter.ARTIFACTS, "markers": Parameter.TEXTS},
        needs=("upstream", "markers"),
        cacheable=True,
    ),
    "classify-phase-selection": HookSpec(verb=Verb.SELECT, outcomes=("selected",), cacheable=True),
    "classify-feedback": HookSpec(
        params=_ON_ARTIFACTS,
        verb=Verb.APPROVE,
        outcomes=("approved", "approved-with-comments", "changes-requested"),
        cacheable=True,
    ),
    "classify-adhoc-reply": HookSpec(
        params=_ON_ARTIFACTS, verb=Verb.APPROVE, outcomes=("done", "more-work"), cacheable=True
    ),
    EXPLAINER_POSTDATES_SPEC: HookSpec(params={"spec": Parameter.ARTIFACTS}, needs=("spec",), cacheable=True),
    "quiz-attested": HookSpec(
        params={**_ON_ARTIFACTS, "change": Parameter.FLAG},
        verb=Verb.ATTEST,
        outcomes=("attested", "stale"),
        cacheable=True,
    ),
    VERIFY_TESTS: HookSpec(cacheable=True),
    TESTS_FAIL_FIRST: HookSpec(cacheable=True),
    "await-inner-loops": HookSpec(cacheable=True),
    "classify-goal": HookSpec(verb=Verb.GOAL, outcomes=("defined",), cacheable=True),
    "classify-review-brief": HookSpec(verb=Verb.BRIEF, outcomes=("briefed",), cacheable=True),
    "lists-criteria": HookSpec(cacheable=True),
    ANSWERS_BRIEF: HookSpec(params={"validates": Parameter.ARTIFACTS}, needs=("validates",), cacheable=True),
    NO_CODE_CHANGE: HookSpec(),
    CYCLE_DONE: HookSpec(cacheable=True),
}

_ANNOUNCEMENT = HookSpec(
    params={"event": Parameter.TEXT, "roles": Parameter.TEXTS, "artifact": Parameter.ARTIFACTS}, effect=True
)

_EFFECTS = {
    "record-feedback": HookSpec(params={"into": Parameter.ARTIFACTS}, needs=("into",), effect=True),
    "lock-artifacts": HookSpec(params=_ON_ARTIFACTS, needs=("artifacts",), effect=True),
    "notify": _ANNOUNCEMENT,
    "request-review": _ANNOUNCEMENT,
    "publish-artifact": _ANNOUNCEMENT,
    "post-phase-selection": _ANNOUNCEMENT,
    "post-goal-request": _ANNOUNCEMENT,
    "post-review-brief": _ANNOUNCEMENT,
    "post-quiz-attestation": _ANNOUNCEMENT,
    "set-phase-label": HookSpec(effect=True),
    "log-entry": HookSpec(effect=True),
    "deliver-assignment": HookSpec(effect=True),
    "mcp-call": HookSpec(
        params={
            "prompt": Parameter.TEXT,
            "server": Parameter.TEXT,
            "tool": Parameter.TEXT,
            "arguments": Parameter.MAPPING,
        },
        effect=True,
    ),
    CYCLE_BEGIN: HookSpec(effect=True),
}

SHIPPED_HOOKS = {**_GATES, **_EFFECTS}

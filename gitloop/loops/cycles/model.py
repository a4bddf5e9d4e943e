"""What a policy defines for its cycles, once it is loaded and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gitloop.trust.path_rules import Globs

ASSAY, FORGE, QUENCH, APPRAISE, HUMAN = BASES = ("assay", "forge", "quench", "appraise", "human-appraise")


def base_of(stage: str) -> str:
    """A stage is written `base:alias`."""
    return stage.partition(":")[0]


@dataclass(frozen=True)
class Validator:
    law: str
    id: str
    command: str
    failure_means: str = ""
    output: str = "auto"
    """`json` or `text`. With `auto`, output is JSON if one of its lines starts with `{`, or as a finding does."""

    @property
    def tag(self) -> str:
        return f"law:{self.law}:{self.id}"


@dataclass(frozen=True)
class Law:
    id: str
    text: str
    validators: tuple[Validator, ...] = ()


@dataclass(frozen=True)
class Appraiser:
    id: str
    personality: str
    model: str = ""


REVIEWER = Appraiser("reviewer", "You are a careful, independent reviewer. Raise only what you can show.")
"""Takes the seat where a policy has no appraiser, since a review by no one must not pass."""


@dataclass(frozen=True)
class ArtefactType:
    id: str
    patterns: Globs
    definition: str = ""
    example: str = ""
    laws: tuple[Law, ...] = ()
    seats: tuple[Appraiser, ...] = (REVIEWER,)

    @property
    def validators(self) -> list[Validator]:
        return [validator for law in self.laws for validator in law.validators]


@dataclass(frozen=True)
class Extractor:
    name: str
    command: str
    writes: tuple[str, ...]
    timeout: float
    text: str


@dataclass(frozen=True)
class Settings:
    cycle: str
    max_iterations: int = 3
    always_human: bool = False
    deadlock_human: bool = True


@dataclass(frozen=True)
class Cycle:
    id: str
    name: str
    output: ArtefactType
    stages: tuple[str, ...]
    settings: Settings
    text: str = ""
    inputs: tuple[ArtefactType, ...] = ()
    all_inputs: bool = False
    targets: tuple[str, ...] = ()
    models: Mapping[str, str] = field(default_factory=dict)
    extractors: tuple[Extractor, ...] = ()
    reads: tuple[str, ...] = ()
    """The entity types that forge's prompt may show."""


@dataclass(frozen=True)
class Flow:
    id: str
    name: str
    path: str
    starts: tuple[str, ...]

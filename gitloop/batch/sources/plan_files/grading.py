"""A task's kind, difficulty and blast radius, as far as its own text shows them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.batch.model import GRADES, Grade
from gitloop.batch.sources.plan_files.labels import Label, Statement

_DOCS = re.compile(r"\.(?:mdx?|rst|adoc)$|^docs?/$", re.I)
_TESTS = re.compile(r"(?i:(?:^|[/._-])(?:tests?|__tests__)[/._-]|\.spec\.)|Tests?[/.]")
_DANGER = re.compile(
    r"\b(?:o?auth[nz]?|authenticat\w+|authori[sz]\w+|login|sign ?ins?|passwords?|credentials?|secrets?|permissions?"
    r"|security|\w*crypt(?:o\w*|ion)?|payments?|billing|migrations?|public api|breaking change|user facing)\b"
)
_INTRICATE = re.compile(
    r"\b(?:algorithm\w*|concurren\w+|race|deadlock|state machine|parser|protocol|scheduler|architecture|redesign)\b"
)
_SLIGHT = re.compile(r"\b(?:typo|rename|bump|comments?|wording|one line)\b")
_KINDS = (("bug", r"fix|repair|correct"), ("refactor", r"refactor|rename|extract|move|simplify"))


class Grading(NamedTuple):
    kind: str
    difficulty: str
    blast_radius: str


def grade(title: str, files: Sequence[str], said: Sequence[Statement]) -> Grading:
    """What the plan states wins. Otherwise a task with no files has a grade only where its words raise one."""
    stated = {one.label: word[0].casefold() for one in said if (word := re.match(r"\w+", one.text))}
    prose = _words(" ".join([title, *(one.text for one in said if one.label in (Label.NONE, Label.PRODUCES))]))
    code = [path for path in files if not _DOCS.search(path) and not _TESTS.search(path)]
    has_no_code = bool(files) and not code

    difficulty: str
    blast_radius: str
    if len(files) > 8 or (not has_no_code and _INTRICATE.search(_words(title))):
        difficulty = Grade.HIGH
    elif not files:
        difficulty = ""
    else:
        slight = all(map(_DOCS.search, files)) or _SLIGHT.search(_words(title))
        difficulty = Grade.LOW if slight and len(files) <= 2 else Grade.MEDIUM

    if has_no_code:
        blast_radius = Grade.LOW
    elif _DANGER.search(f"{prose} {_words(' '.join(code))}"):
        blast_radius = Grade.HIGH
    else:
        blast_radius = Grade.MEDIUM if files else ""

    kind = next((kind for kind, verbs in _KINDS if re.match(rf"(?:{verbs})\b", title, re.I)), "feature")
    if has_no_code:
        kind = "docs" if all(map(_DOCS.search, files)) else "test"
    return Grading(
        stated.get(Label.KIND, kind),
        stated[Label.DIFFICULTY] if stated.get(Label.DIFFICULTY) in GRADES else difficulty,
        stated[Label.BLAST_RADIUS] if stated.get(Label.BLAST_RADIUS) in GRADES else blast_radius,
    )


def _words(text: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", text).casefold()

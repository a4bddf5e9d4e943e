"""What each task comes after: the tasks that it names, and those that the plan's order puts before it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitloop.batch.sources.plan_files.entries import NUMBER, T_NUMBER, TASK_WORD, PlanEntry
from gitloop.batch.sources.plan_files.labels import SPAN, Label, Statement

_WIDEST_JOIN = 32
_LONGEST_RANGE = 50
_ID = rf"(?:{T_NUMBER}|{NUMBER})(?![a-z0-9_])"
_MORE = rf"(?: ?(?:[,/&+、\u2013—-]|,? ?and|through|to) ?{_ID})*"
_REFERENCES = re.compile(rf"(?<![a-z0-9_])(?:(?:{TASK_WORD}s?|задач\w*) ?|(?=t-?\d))({_ID}{_MORE})", re.I)
_NUMBERS = re.compile(rf"({_ID}{_MORE})", re.I)
_STEP = re.compile(rf"([\u2013—-]|through|to)? ?({_ID})", re.I)
_INLINE = re.compile(r"\b(?:depends on|blocked by|after)\b:? ([^;()]{1,200})", re.I)
_NOT_NEEDED = re.compile(r"\b(?:parallel (?:with|to)|independent of|not? depend\w*|nothing from)\b[^;)]*", re.I)
_NONE = re.compile(r"(?:none|nothing|n/a|нет|无)\b|[—\u2013-]$", re.I)
_INDEPENDENT = re.compile(
    r"(?:^|[.(] ?)(?:this task is )?independent(?: of (?:all |the )?other tasks)?(?:[.)]|$)", re.I
)


class PlanPosition(NamedTuple):
    entry: PlanEntry
    files: tuple[str, ...]
    group: int
    """Tasks of different groups are never in one stage."""
    parallel: bool
    independent: bool
    """The plan says that it needs no other task."""
    detached: bool
    """The File Structure section lists its files, and shows no interface among them."""


class Numbering:
    def __init__(self, entries: Sequence[PlanEntry]) -> None:
        self.keys = [entry.key for entry in entries]
        # A group is over when its last task is.
        self.index = {parent.key.casefold(): at for at, entry in enumerate(entries) for parent in entry.parents}
        self.index |= {_plain_key(key): at for at, key in enumerate(self.keys)}
        self.index |= {key.casefold(): at for at, key in enumerate(self.keys)}

    def find(self, key: str) -> int | None:
        return self.index.get(key.casefold(), self.index.get(_plain_key(key)))


def _plain_key(key: str) -> str:
    """`T4`, `T-004` and `4` are one task."""
    return re.sub(r"^(?:t-?)?0*(?=\d)", "", key.casefold())


def stated(at: int, said: Sequence[Statement], numbering: Numbering) -> tuple[tuple[str, ...], list[str]]:
    """The keys that the task at this position names, and a note for each that the plan does not have."""
    found: list[int] = []
    notes = []
    for one, listed in _listings(said):
        previous = None
        for through, key in _STEP.findall(listed):
            other = numbering.find(key)
            if other is None:
                notes.append(f"line {one.line}: task {numbering.keys[at]} names task {key}, which is not in the plan")
            elif one.label is Label.DEPENDS or other < at:
                # The plan's order already puts the start of a very long range before its end.
                start = max(previous + 1, other - _LONGEST_RANGE) if through and previous is not None else other
                found += [*range(start, other), other]
            previous = other
    return tuple(dict.fromkeys(numbering.keys[other] for other in found if other != at)), notes


def _listings(said: Sequence[Statement]) -> Iterator[tuple[Statement, str]]:
    for one in said:
        if one.label in (Label.DEPENDS, Label.CONSUMES) and not _NONE.match(one.text):
            text = _NOT_NEEDED.sub("", SPAN.sub("", one.text))
            numbers = _NUMBERS.match(text)
            if numbers and one.label is Label.DEPENDS:
                yield one, numbers[1]
                text = text[numbers.end() :]
            yield from ((one, listed) for listed in _REFERENCES.findall(text))
    for text in _INLINE.findall(_NOT_NEEDED.sub("", said[0].text)):
        if found := _REFERENCES.match(text):
            yield said[0], found[1]


def is_independent(said: Sequence[Statement]) -> bool:
    return any(
        _NONE.match(one.text) if one.label is Label.DEPENDS else not one.label and _INDEPENDENT.search(one.text)
        for one in said
    )


def plan_order(places: Sequence[PlanPosition]) -> dict[str, tuple[str, ...]]:
    """Tasks fall into stages whose members may run together, and each stage follows the one before it."""
    follows: dict[str, tuple[str, ...]] = {}
    before: tuple[str, ...] = ()
    stage: list[str] = []
    writer: dict[str, str] = {}
    parallel = detached = False
    group = -1
    for entry, files, its_group, is_parallel, independent, is_detached in places:
        shared = tuple(dict.fromkeys(writer[path] for path in files if path in writer))
        same_group = its_group == group
        free = independent and (same_group or not entry.is_box)
        joins = free or (same_group and ((parallel and is_parallel) or (detached and is_detached and not shared)))
        if not joins:
            before, stage, writer, shared, parallel, detached = tuple(stage), [], {}, (), True, True
        elif len(before) > _WIDEST_JOIN and len(stage) >= _WIDEST_JOIN and (entry.is_box or not free):
            # Two wide stages would need an edge for every pair, so the rest go through one member.
            before = next(((key,) for key in stage if follows[key][: len(before)] == before), before)
        follows[entry.key] = shared if free and not entry.is_box else tuple(dict.fromkeys(before + shared))
        stage.append(entry.key)
        writer |= dict.fromkeys(files, entry.key)
        parallel, detached, group = parallel and is_parallel, detached and is_detached, its_group
    return follows

"""A landing: one stretch of the base's own line, with what the merge rule found of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git import changes
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.evidence.grounds import Ground, Grounds
from gitloop.rules.evidence.items import LandedItem, Standing, has_closed
from gitloop.rules.ranges.cuts import Stretch
from gitloop.rules.ruling import Ruling
from gitloop.trust.layout import is_record_path, owner_of
from gitloop.trust.policy import Signatures


class LandedChange(NamedTuple):
    """The paths of a landing that came on one ground."""

    standing: Standing
    item: LandedItem | None
    paths: tuple[str, ...]


class Landing(NamedTuple):
    """It holds no judge, so a whole history of them is small."""

    start: Oid | None
    commits: Sequence[Oid]
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...]
    enforced: bool
    """Whether its findings refuse, and do not only warn."""
    is_unsigned: bool
    closed_items: int
    grounds: Mapping[str, Sequence[Ground]]
    """By changed path."""
    changes: Sequence[LandedChange]
    believed: Mapping[str, bool]
    """By path, for each record that it brought: whether the keys and the policy of that day vouched for it."""
    is_remainder: bool = False
    """It is the end of a stretch that broke the rule, and passes by itself."""

    @property
    def end(self) -> Oid:
        return self.commits[-1]


def landing_of(repo: Repository, stretch: Stretch) -> Landing:
    ruling = stretch.ruling
    deltas = _deltas(repo, stretch)
    found: dict[str, list[Ground]] = defaultdict(list)
    closed: list[Ground] = []
    for judge in ruling.judges:
        part = Grounds(judge, ruling)
        closed += part.closed.values()
        for delta in judge.change.deltas():
            found[delta.path] += part.of(delta)

    is_recovery = {finding.rule for finding in ruling.findings} == {Standing.KEY_RECOVERY}
    breach = Standing.KEY_RECOVERY if is_recovery else Standing.BREACH

    def named(ground: Ground) -> Ground:
        return ground._replace(standing=breach) if ground.standing is Standing.BREACH else ground

    grounds = {delta.path: [*map(named, found[delta.path])] or [Ground(breach)] for delta in deltas}
    rows = _changes(grounds, [*map(named, closed)])
    if ruling.findings and not any(row.standing is breach for row in rows):
        rows.append(LandedChange(breach, None, ()))
    return Landing(
        stretch.start,
        stretch.commits,
        ruling.findings,
        ruling.notices,
        enforced=not ruling.ok,
        is_unsigned=ruling.base.policy.signatures is Signatures.OFF,
        closed_items=sum(item.closed and not item.landed for item in ruling.items),
        grounds=grounds,
        changes=rows or [LandedChange(Standing.EMPTY, None, ())],
        believed=_believed(ruling),
    )


def _deltas(repo: Repository, stretch: Stretch) -> list[Delta]:
    """A judge of the whole stretch has them already."""
    before, after = Tree.of(repo, stretch.start), Tree.of(repo, stretch.commits[-1])
    for judge in stretch.ruling.judges:
        if (judge.change.fork.oid, judge.snapshot.code().oid) == (before.oid, after.oid):
            return judge.change.deltas()
    return changes.diff(before, after)


def _changes(grounds: Mapping[str, Sequence[Ground]], closed: Sequence[Ground]) -> list[LandedChange]:
    """An item that closes has one row, which leaves out its own records and drafts."""
    paths: dict[tuple[Standing, LandedItem | None], dict[str, None]] = {(one.standing, one.item): {} for one in closed}
    for path, reasons in grounds.items():
        for standing, item, _ in reasons:
            if not (standing is Standing.DRAFT and has_closed(item)):
                paths.setdefault((standing, item), {})[path] = None
    return [LandedChange(standing, item, tuple(names)) for (standing, item), names in paths.items()]


def _believed(ruling: Ruling) -> dict[str, bool]:
    refused = {finding.path for finding in ruling.findings if finding.rule == "untrusted-record"}
    believed = {}
    for judge in ruling.judges:
        for path in dict.fromkeys(delta.path.removesuffix(".sig") for delta in judge.change.deltas()):
            owner = owner_of(judge.policy, path)
            if owner and is_record_path(judge.policy, path):
                item = judge.item(owner[0])
                trusted = (f"{item.folder}/{record.file_name}" for record in item.trusted)
                believed[path] = path in trusted and path not in refused
    return believed

"""`audit`: the merge rule along a period of a branch's history, and the commits behind each breach."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from gitloop.errors import Finding, GitloopError
from gitloop.git import ancestry, branches
from gitloop.git.repository import Oid, Repository
from gitloop.rules.evidence.history import History, audited_tip
from gitloop.rules.evidence.items import has_closed
from gitloop.rules.evidence.landing import LandedChange, Landing
from gitloop.rules.evidence.period import DATE_HINT, parse_date
from gitloop.verdict.find_base import named_tip

# These name a path that was changed with no leave. Other findings in the same stretch often only follow from them.
_ABOUT_A_PATH = ("unapproved-change", "record-altered")
_REPORTED = ("approval-skipped", "decision-late")


class Culprit(NamedTuple):
    commit: Oid
    subject: str
    paths: tuple[str, ...]


class Breach(NamedTuple):
    """A stretch that broke the rule. It is not `enforced` if its policy only warned."""

    start: Oid | None
    end: Oid
    enforced: bool
    findings: tuple[Finding, ...]
    culprits: tuple[Culprit, ...]


class AuditedChange(NamedTuple):
    change: LandedChange
    landing: Landing
    commit: Oid
    """The one that dates it."""
    time: int
    commits: tuple[Oid, ...]
    """Those of the landing that touched the change's paths."""


class Audit(NamedTuple):
    name: str
    commits: int
    stretches: int
    landed: int
    unsigned: int
    """How many stretches had `signatures: off`."""
    delegated: int
    """How many items landed under `afk`, with no person's approval."""
    breaches: tuple[Breach, ...]
    notices: tuple[Finding, ...]
    changes: tuple[AuditedChange, ...]

    @property
    def ok(self) -> bool:
        return not any(breach.enforced for breach in self.breaches)


def audit(
    repo: Repository, revision: str | None, since: str | None, until: str | None, progress: Callable[[int, int], None]
) -> Audit:
    """`since` and `until` are dates or revisions. A change belongs to the period that has the commit which dates it."""
    branch, tip = audited_tip(repo, revision)
    opens = parse_date(since, is_end=False) if since else None
    closes = parse_date(until, is_end=True) if until else None
    if opens is not None and closes is not None and closes <= opens:
        raise _backwards(since, until)
    start = _commit(repo, since) if since and opens is None else None
    history = History(repo, branch, tip, start)
    if history.is_cut_off:
        raise ancestry.shallow_clone("the whole history")
    if not history.line.commits:
        raise GitloopError("nothing-judged", f"{tip.name} has no commit after {since}", hint="audit again once it has")

    first = 0 if opens is None else _first_at(history, opens)
    if closes is not None:
        stop = _first_at(history, closes)
    elif until:
        stop = _after_the_landing_of(history, since, until)
    else:
        stop = len(history.line)
    period = range(first, stop)
    before_policy = len(range(first, min(stop, history.adoption)))
    if history.adoption == len(history.line) or (period and before_policy == len(period)):
        if period and history.adoption < len(history.line):
            message, hint = f"no commit of {tip.name} in that period is under a policy", "give a later --until"
        else:
            message = f"no commit of {tip.name} is under a policy"
            hint = "give an earlier --since" if start else "`gitloop init` writes one; commit it"
        raise GitloopError("nothing-judged", message, hint=hint)

    result = _summary(history, history.landings(period, _within(period, progress)), period)
    notices = [*result.notices]
    if before_policy:
        notices.append(
            Finding("set-up", f"{before_policy:,} of {len(period):,} commits had no policy, and are not judged")
        )
    if not result.commits:
        notices.append(Finding("nothing-judged", f"nothing landed on {tip.name} in that period"))
    return result._replace(notices=tuple(notices))


def _commit(repo: Repository, revision: str) -> Oid | None:
    try:
        return named_tip(repo, revision).commit
    except GitloopError as error:
        hint = error.finding.hint if branches.remotes_having(repo, revision) else f"fetch it; or {DATE_HINT}"
        message = f"`{revision}` is neither a date nor a commit in this clone"
        raise GitloopError("missing-base", message, hint=hint) from None


def _backwards(since: str | None, until: str | None) -> GitloopError:
    return GitloopError("usage", f"--until {until} does not come after --since {since}", hint="give a later --until")


def _first_at(history: History, moment: int) -> int:
    return bisect_left(history.line.commits, moment, key=history.times.__getitem__)


def _after_the_landing_of(history: History, since: str | None, until: str) -> int:
    """A commit of a merged branch came with its merge. A landing is never cut short."""
    repo, line = history.repo, history.line
    commit = _commit(repo, until)
    if commit is None or not ancestry.is_ancestor(repo, commit, history.tip):
        message = f"`{until}` is not in the history of {history.name}"
        raise GitloopError("usage", message, hint="audit another branch with --base REF")
    if line.start and ancestry.is_ancestor(repo, commit, line.start):
        raise _backwards(since, until)
    index = bisect_left(line.commits, True, key=lambda one: ancestry.is_ancestor(repo, commit, one))
    if index < history.adoption:
        return index + 1
    return history.position[history.landing_at(index).end] + 1


def _within(period: range, progress: Callable[[int, int], None]) -> Callable[[int], None]:
    """Commits around the period are judged too, and some more than once."""
    done = 0

    def report(index: int) -> None:
        nonlocal done
        reached = min(index + 1, period.stop) - period.start
        if reached > done:
            done = reached
            progress(done, len(period))

    return report


def _summary(history: History, landings: Sequence[Landing], period: range) -> Audit:
    """`landings` are those that have a commit in the period."""
    changes = [
        one for landing in landings for one in _dated(history, landing) if history.position[one.commit] in period
    ]
    ended = [landing for landing in landings if history.position[landing.end] in period]
    broken = {one.landing.end: one.landing for one in changes if one.change.standing.breaks_the_rule}
    reported = {one.landing.end for one in changes}.union(landing.end for landing in ended)
    landings = [landing for landing in landings if landing.end in reported]
    notices = [notice for landing in ended for notice in landing.notices]
    # A remainder is of the same stretch as the breach before it, unless the period begins between the two.
    stretches = [one for place, one in enumerate(landings) if not (place and one.is_remainder)]
    return Audit(
        history.name,
        commits=sum(history.position[commit] in period for landing in landings for commit in landing.commits),
        stretches=len(stretches),
        landed=sum(landing.closed_items for landing in ended),
        unsigned=sum(landing.is_unsigned for landing in stretches),
        delegated=sum(notice.rule == "approval-delegated" for notice in notices),
        breaches=tuple(_breach(history, landing) for landing in broken.values() if landing.findings),
        notices=tuple(notice for notice in notices if notice.rule in _REPORTED),
        changes=tuple(changes),
    )


def _dated(history: History, landing: Landing) -> list[AuditedChange]:
    """What no item's closing holds together is a change for each commit, so no later one takes it out of its period."""
    found = []
    for change in landing.changes:
        touching = _touching(history, landing, set(change.paths))
        if has_closed(change.item) or not touching:
            found.append(AuditedChange(change, landing, landing.end, history.times[landing.end], tuple(touching)))
            continue
        for commit, paths in touching.items():
            found.append(AuditedChange(change._replace(paths=paths), landing, commit, history.times[commit], (commit,)))
    return sorted(found, key=lambda one: history.position[one.commit])


def _breach(history: History, landing: Landing) -> Breach:
    """Its culprits are the commits that touched the paths of its findings; failing that, its last."""
    named = {finding.path for finding in landing.findings if finding.rule in _ABOUT_A_PATH}
    touched = _touching(history, landing, named or {finding.path for finding in landing.findings})
    touched = touched or {landing.end: ()}
    said = ancestry.subjects(history.repo, list(touched))
    culprits = tuple(Culprit(commit, said[commit], paths) for commit, paths in touched.items())
    return Breach(landing.start, landing.end, landing.enforced, landing.findings, culprits)


def _touching(history: History, landing: Landing, paths: Collection[str | None]) -> dict[Oid, tuple[str, ...]]:
    found = {commit: tuple(path for path in history.edits(commit) if path in paths) for commit in landing.commits}
    return {commit: own for commit, own in found.items() if own}

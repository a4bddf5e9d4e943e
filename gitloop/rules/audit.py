"""`audit`: the merge rule along a branch's history, and the commits behind each breach."""

from collections.abc import Callable
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError
from gitloop.git import ancestry, changes
from gitloop.git.ancestry import subjects
from gitloop.git.branches import Tip, local
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.branch_tips import BranchTips
from gitloop.rules.merge import Terms
from gitloop.rules.ranges.checker import RangeChecker
from gitloop.rules.ranges.cuts import Stretch
from gitloop.rules.ranges.line import Line
from gitloop.trust.base import branch_tip
from gitloop.trust.policy import Signatures
from gitloop.verdict.find_base import base_branch, named_tip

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

    @property
    def ok(self) -> bool:
        return not any(breach.enforced for breach in self.breaches)


def audit(repo: Repository, revision: str | None, since: str | None, progress: Callable[[int, int], None]) -> Audit:
    branch = base_branch(repo, Tree.of(repo, repo.commit("HEAD")), Cache(None))
    tip = named_tip(repo, revision) if revision else _furthest(repo, branch)
    if tip is None or tip.commit is None:
        hint = "fetch it, or name a revision with --base REF"
        raise GitloopError("missing-base", f"`{revision or branch}` has no commit in this clone", hint=hint)
    start = named_tip(repo, since).commit if since else None
    commits = stretches = landed = unsigned = delegated = 0
    breaches, notices = [], []
    if start is None and ancestry.is_shallow(repo):
        raise ancestry.shallow_clone("the whole history")
    checker = RangeChecker(repo.overlay, Terms(branch, BranchTips(repo, branch)), dated=True)
    line = Line.between(repo.overlay, start, tip.commit)
    position = {commit: number for number, commit in enumerate(line.commits, start=1)}
    done = 0
    for stretch in checker.stretches(line):
        ruling = stretch.ruling
        done = position[stretch.commits[-1]]
        progress(done, len(line))
        commits, stretches = commits + len(stretch.commits), stretches + 1
        landed += sum(item.closed and not item.landed for item in ruling.items)
        unsigned += ruling.base.policy.signatures is Signatures.OFF
        delegated += sum(notice.rule == "approval-delegated" for notice in ruling.notices)
        notices += [notice for notice in ruling.notices if notice.rule in _REPORTED]
        if ruling.findings:
            breaches.append(_breach(repo, checker.narrowed(stretch)))
    if since and not line.commits:
        raise GitloopError("nothing-judged", f"{tip.name} has no commit after {since}", hint="audit again once it has")
    if not stretches:
        hint = "give an earlier --since" if since else "`gitloop init` writes one; commit it"
        raise GitloopError("nothing-judged", f"no commit of {tip.name} is under a policy", hint=hint)
    if done < len(line):
        progress(len(line), len(line))
    if commits < len(line):
        message = f"{len(line) - commits:,} of {len(line):,} commits had no policy, and are not judged"
        notices.append(Finding("set-up", message))
    return Audit(tip.name, commits, stretches, landed, unsigned, delegated, tuple(breaches), tuple(notices))


def _furthest(repo: Repository, branch: str) -> Tip | None:
    """The local branch when it has all of its upstream, so that what is about to be pushed is audited too."""
    own, base = local(repo, branch), branch_tip(repo, branch)
    if not (own and own.commit and base and base.commit):
        return base
    return own if ancestry.is_ancestor(repo, base.commit, own.commit) else base


def _breach(repo: Repository, stretch: Stretch) -> Breach:
    start, commits, _, ruling = stretch
    return Breach(start, commits[-1], not ruling.ok, ruling.findings, _culprits(repo, stretch))


def _culprits(repo: Repository, stretch: Stretch) -> tuple[Culprit, ...]:
    """The stretch's commits that touched the paths of its findings; failing that, its last."""
    findings = stretch.ruling.findings
    named = {f.path for f in findings if f.rule in _ABOUT_A_PATH}
    paths = named or {f.path for f in findings}
    touched: dict[Oid, list[str]] = {}
    for commit, delta in changes.successive(repo, stretch.start, stretch.commits):
        if delta.path in paths:
            touched.setdefault(commit, []).append(delta.path)
    touched = touched or {stretch.commits[-1]: []}
    said = subjects(repo, list(touched))
    return tuple(Culprit(commit, said[commit], tuple(found)) for commit, found in touched.items())

"""The push rule, for pre-push and pre-receive: each updated branch under the rule that fits it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.enforce.commit import commit_rule, needing_an_item, responsible, standings
from gitloop.enforce.history import Bench
from gitloop.enforce.ruling import Ruling
from gitloop.errors import Finding, GitloopError
from gitloop.git import changes
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.graph.judge import Judge
from gitloop.trust.base import Base, base_at, base_branch, branch_tip, find_base, has_policy

_OID = r"(?:[0-9a-f]{40}|[0-9a-f]{64})"
_LINES = {
    "pre-push": re.compile(rf".+ (?P<new>{_OID}) (?P<ref>\S+) (?P<old>{_OID})", re.ASCII),
    "pre-receive": re.compile(rf"(?P<old>{_OID}) (?P<new>{_OID}) (?P<ref>\S+)", re.ASCII),
}


class Update(NamedTuple):
    """None is a ref that does not exist."""

    ref: str
    old: Oid | None
    new: Oid | None


def parse_updates(event: str, text: str) -> list[Update]:
    updates = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        if len(line) > 8192 or not (found := _LINES[event].fullmatch(line.removesuffix("\r"))):
            hint = "pass the hook's own standard input on to gitloop, unchanged"
            raise GitloopError(
                "bad-hook-input", f"line {number} of the input is not one that git gives {event}", hint=hint
            )
        old, new = (Oid(found[end]) if found[end].strip("0") else None for end in ("old", "new"))
        updates.append(Update(found["ref"], old, new))
    return updates


def judge_push(repo: Repository, updates: list[Update], *, receiving: bool) -> Iterator[tuple[str, Ruling]]:
    """A ruling for each branch. Tags and other refs pass."""
    cache = Cache(None if receiving else repo.common_dir)
    # A server may keep `master` as another name for `main`, and a push to one moves the other.
    aliases = _aliases(repo) if receiving else {}
    for update in updates:
        ref = aliases.get(update.ref, update.ref)
        if not ref.startswith("refs/heads/"):
            continue
        branch = ref.removeprefix("refs/heads/")
        if update.new and repo.commit(update.new) is None:
            raise GitloopError("bad-hook-input", f"{update.new} is not a commit", hint=f"push a commit to {branch}")
        tree = Tree.of(repo, update.new)
        base = _base(repo, tree, cache, receiving)
        if base.protects(branch):
            if ruling := _protected(repo, base, branch, update, receiving):
                yield branch, ruling
        elif update.new and base.adopted:
            yield branch, _unprotected(repo, base, branch, update.new, cache, receiving)


def _aliases(repo: Repository) -> dict[str, str]:
    rows = repo.git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads").split("\n")
    return {name: target for name, _, target in (row.partition(" ") for row in rows) if target}


def _base(repo: Repository, tree: Tree, cache: Cache, receiving: bool) -> Base:
    if not receiving:
        return find_base(repo, tree, cache)
    # On a server the base is its own branch, which the first push has yet to make.
    branch = base_branch(repo, tree, cache)
    return base_at(repo, branch, branch_tip(repo, branch) or Tip(branch, None), tree, cache)


def _protected(repo: Repository, base: Base, branch: str, update: Update, receiving: bool) -> Ruling | None:
    _, old, new = update
    known = old is not None and repo.commit(old) is not None
    if not (base.adopted or (known and has_policy(Tree.of(repo, old)))):
        return None
    if new is None:
        finding = Finding("branch-deleted", f"{branch} is protected, and cannot be deleted", hint="leave it in place")
        return Ruling("push", base, (finding,))
    if old and not (known and changes.is_ancestor(repo, old, new)):
        hint = "fetch and merge what is there; undo a landed change with `git revert` and `gitloop signoff`"
        return Ruling(
            "push", base, (Finding("branch-rewound", f"this push would drop commits from {branch}", hint=hint),)
        )
    # A new protected branch has no past of its own to answer to, so it answers to the base.
    against = (
        Tip(f"the remote's {branch}" if not receiving else branch, old) if old or branch == base.branch else base.tip
    )
    if not has_policy(Tree.of(repo, against.commit)) and not has_policy(Tree.of(repo, new)) and branch == base.branch:
        return None
    if against.commit and changes.is_ancestor(repo, new, against.commit):
        return None
    return Bench(repo, base.branch, receiving=receiving).judge(against, new, pushing=branch == base.branch)


def _unprotected(repo: Repository, base: Base, branch: str, tip: Oid, cache: Cache, receiving: bool) -> Ruling:
    def judge_at(commit: Oid) -> Judge:
        trusted = not receiving or base.policy_files is base.tree
        return Judge(base, Tree.of(repo, commit), [commit], cache, runs_team_code=trusted)

    def own(commit: Oid) -> list[changes.Delta]:
        return changes.own_changes(Tree.of(repo, commit), [Tree.of(repo, p) for p in changes.parents(repo, commit)])

    judge = judge_at(tip)
    if not judge.change.commits:
        return Ruling("commit", base)
    ruling = commit_rule(judge, own(tip), branch)
    if ruling.findings or any(item.opens_code() for item in responsible(standings(judge, branch), branch)):
        return ruling
    # The tip may only edit a spec. Code that came before it must have been allowed when it was committed.
    guarded = {*needing_an_item(judge, [delta.path for delta in judge.change.guarded()])}
    for commit in reversed(judge.change.commits if guarded and base.policy_files is base.tree else []):
        if deltas := [delta for delta in own(commit) if delta.path in guarded]:
            earlier = commit_rule(judge_at(commit), deltas, branch)
            about_code = any(finding.rule in ("no-work-item", "code-before-gate") for finding in earlier.findings)
            return ruling.adding(earlier.findings if about_code else ())
    return ruling

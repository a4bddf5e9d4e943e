"""`landed`."""

import click

from gitloop.batch.landing.proof import Verdict, prove
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import GitloopError
from gitloop.git import branches, replaying
from gitloop.git.repository import Oid, Repository

_MEANINGS = {
    Verdict.INTACT: "all of its change is there",
    Verdict.MODIFIED: "its change arrived, and was edited in the merge or since",
    Verdict.REVERTED: "its change arrived, and was taken back",
    Verdict.PARTIAL: "part of its change was left out or taken back",
    Verdict.ABSENT: "none of its change is there",
    Verdict.EMPTY: "it changes nothing",
    Verdict.UNPROVEN: "its change cannot be shown to be there",
}


@command("landed", "gitloop landed work/login --base main")
@click.argument("branch")
@click.option("--base", required=True, metavar="REF", help="Where the change should be.")
@click.option("--fork", metavar="REV", help="The commit that the branch began at.")
def landed(terminal: Terminal, branch: str, base: str, fork: str | None) -> Reply:
    """Prove by content that a branch's change is on the base.

    A merge, a squash and a rebase count. A revert does not, nor does a commit that only mentions the work.
    """
    repo = terminal.repo
    tip, target = _commit(repo, branch), _commit(repo, base)
    verdict = prove(repo, tip, target, None if fork is None else _commit(repo, fork))
    hint = None
    if verdict is Verdict.EMPTY and fork is None:
        if start := _start_in_reflog(repo, branch):
            verdict = prove(repo, tip, target, start)
        if verdict is Verdict.EMPTY:
            hint = "if it was fast-forwarded, name the commit that it began at with --fork REV"
    elif verdict is Verdict.UNPROVEN and replaying.is_incomplete(repo):
        hint = "a shallow or partial clone may lack the proof; run this in a full clone"
    has = "has landed" if verdict.landed else "has not landed"
    rows = [f"{branch} {has} on {base}: {_MEANINGS[verdict]}  [{verdict}]"]
    if hint:
        rows.append(f"hint: {hint}")
    return Reply({"landed": verdict.landed, "verdict": verdict}, rows, verdict.landed)


def _start_in_reflog(repo: Repository, branch: str) -> Oid | None:
    name = repo.branch() if branch == "HEAD" else branch.removeprefix("refs/heads/")
    local = branches.local(repo, name or "")
    return replaying.start_in_reflog(repo, f"refs/heads/{local.name}") if local else None


def _commit(repo: Repository, revision: str) -> Oid:
    if commit := branches.resolve(repo, revision):
        return commit
    hint = "check the name with `git branch --all`, or fetch it; for a deleted branch, give its last commit"
    if having := branches.remotes_having(repo, revision):
        hint = f"did you mean `{having[0]}/{revision}`?"
    raise GitloopError("unknown-revision", f"`{revision}` names no commit", hint=hint)

"""`landed`."""

import click

from gitloop.batch.landing.proof import prove
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import GitloopError
from gitloop.git import branches, replaying
from gitloop.git.repository import Oid, Repository

_MEANINGS = {
    "intact": "all of its change is there",
    "modified": "its change arrived, and was edited in the merge or since",
    "reverted": "its change arrived, and was taken back",
    "partial": "part of its change was left out or taken back",
    "absent": "none of its change is there",
    "empty": "it changes nothing",
    "unproven": "its change cannot be shown to be there",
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
    proof = prove(repo, tip, target, None if fork is None else _commit(repo, fork))
    hint = None
    if proof.verdict == "empty" and fork is None:
        local = branches.local(repo, (repo.branch() or "") if branch == "HEAD" else branch.removeprefix("refs/heads/"))
        if local and (start := replaying.start_in_reflog(repo, f"refs/heads/{local.name}")):
            proof = prove(repo, tip, target, start)
        if proof.verdict == "empty":
            hint = "if it was fast-forwarded, name the commit that it began at with --fork REV"
    elif proof.verdict == "unproven" and replaying.is_incomplete(repo):
        hint = "a shallow or partial clone may lack the proof; run this in a full clone"
    has = "has landed" if proof.landed else "has not landed"
    rows = [f"{branch} {has} on {base}: {_MEANINGS[proof.verdict]}  [{proof.verdict}]"]
    return Reply(proof._asdict(), rows + ([f"hint: {hint}"] if hint else []), proof.landed)


def _commit(repo: Repository, revision: str) -> Oid:
    if commit := branches.resolve(repo, revision):
        return commit
    hint = "check the name with `git branch --all`, or fetch it; for a deleted branch, give its last commit"
    raise GitloopError("unknown-revision", f"`{revision}` names no commit", hint=hint)

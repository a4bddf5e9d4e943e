"""A task whose branch is already there. A batch makes each branch itself, and takes none over."""

from gitloop.batch.runs import run_of
from gitloop.errors import Refusal
from gitloop.git import branches
from gitloop.git.snapshot import Tree
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge


def branch_taken(judge: Judge, item: str) -> Refusal | None:
    repo, address, base = judge.snapshot.repo, Address(item), judge.base.branch
    branch = address.branch
    if (tip := branches.local(repo, branch)) is None:
        return None
    rename = f"`git branch -m {branch} NAME`"
    if run := run_of(repo, item):
        hint = f"the run {run} made it: `gitloop batch resume {run}` goes on with it; to start afresh, {rename}"
    elif judge.change.exists(address) or Tree.of(repo, tip.commit).files(address.folder(judge.policy)):
        hint = (
            f"to go on without a batch, `git switch {branch} && gitloop run`; for a batch, commit its documents there,"
            f" then `gitloop land {item} && git switch {base} && git branch -d {branch}`"
        )
    else:
        hint = f"rename it with {rename}, or leave the task out with --drop"
    return Refusal("branch-exists", f"the branch {branch} is already there, and a batch makes its own", hint=hint)

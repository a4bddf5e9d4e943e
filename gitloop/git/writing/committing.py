"""Makes commits for a branch."""

from collections.abc import Sequence

from gitloop.errors import Finding, Refusal
from gitloop.git.repository import GitError, Oid, Repository, literal, nul_separated
from gitloop.git.writing.staging import PATHS_ON_STDIN, run_retrying_lock


def commit_paths(repo: Repository, paths: Sequence[str], message: str, *, judged: Oid | None = None) -> Oid | None:
    """Whatever else is staged stays staged. None if those paths were committed already.

    `judged` is a tree that has passed the commit rule. gitloop's hook takes that very tree without a second look.
    """
    if not paths:
        return None
    names, pathspecs = nul_separated([*paths]), nul_separated([literal(path) for path in paths])
    staging = ("--add", "--remove", "--replace", "--ignore-skip-worktree-entries")
    run_retrying_lock(repo, "update-index", *staging, "-z", "--stdin", stdin=names)
    try:
        options = ("--quiet", "--only", f"--message={message}", *PATHS_ON_STDIN)
        run_retrying_lock(repo, "commit", *options, stdin=pathspecs, env={"GITLOOP_JUDGED_TREE": judged or ""})
    except GitError as error:
        if not _still_staged(repo, paths):
            return None  # a commit that outlived a killed run got there first
        cause = Finding("commit-failed", f"git said:\n{error.detail}")
        hint = "mend that, then run it again: the work is staged, and no step is repeated"
        raise Refusal("commit-failed", f"the commit `{message}` failed", hint=hint, causes=(cause,)) from None
    # A hook that formats works on a copy of the index, so the real one still has the files as they were before.
    if outdated := _still_staged(repo, paths):
        pathspecs = nul_separated([literal(path) for path in outdated])
        run_retrying_lock(repo, "reset", "--quiet", *PATHS_ON_STDIN, stdin=pathspecs)
    return repo.commit("HEAD")


def _still_staged(repo: Repository, paths: Sequence[str]) -> list[str]:
    return sorted({*paths} & {*repo.fields("diff", "--cached", "--name-only", "--no-renames", "-z")})


def commit_tree(repo: Repository, tree: Oid, parents: Sequence[Oid], message: str) -> Oid:
    """A commit that no branch has yet. It is signed if the user's commits are."""
    signed = repo.git("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
    options = [option for parent in parents for option in ("-p", parent)]
    if signed:
        options.append("-S")
    return Oid(repo.git("commit-tree", *options, tree, stdin=message.encode(errors="replace") + b"\n"))

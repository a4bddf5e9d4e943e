"""A push as the pre-commit framework tells of it: in the environment, as it has read git's input itself."""

from collections.abc import Mapping

from gitloop.enforce.push import Update
from gitloop.errors import GitloopError
from gitloop.git import branches
from gitloop.git.ancestry import is_ancestor
from gitloop.git.repository import Repository


def relayed_updates(repo: Repository, environment: Mapping[str, str]) -> list[Update]:
    ref, remote, start, end, local = (
        environment.get(f"PRE_COMMIT_{name}", "")
        for name in ("REMOTE_BRANCH", "REMOTE_NAME", "FROM_REF", "TO_REF", "LOCAL_BRANCH")
    )
    if not ref.startswith("refs/heads/"):
        return []
    # A push that begins at a root commit comes with no range.
    if (new := branches.resolve(repo, end or local)) is None:
        hint = "run `gitloop hooks install`, whose hook gets the refs from git"
        raise GitloopError("bad-hook-input", f"pre-commit names no commit for the push to {ref}", hint=hint)
    old = branches.resolve(repo, start) if start else None
    # The range starts at the remote's tip if this clone has it. Otherwise it starts at the last commit that is on any
    # of the remote's branches, which no one need have approved. Only a start that the push drops is surely the tip.
    if old and f"remote.{remote}.url" in repo.settings and is_ancestor(repo, old, new):
        old = branches.at_ref(repo, f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}")
    return [Update(ref, old, new)]

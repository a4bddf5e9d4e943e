"""What a push changes, as git or the pre-commit framework tells a hook of it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.git import branches
from gitloop.git.ancestry import is_ancestor
from gitloop.git.repository import Oid, Repository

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

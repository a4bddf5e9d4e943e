"""Branches and their upstreams."""

import re
from typing import NamedTuple

from gitloop.git.repository import Oid, Repository

_FETCH_SECONDS = 60


class Tip(NamedTuple):
    """A revision as the user would name it, and its commit. An unborn branch has none."""

    name: str
    commit: Oid | None


def at_ref(repo: Repository, ref: str) -> Oid | None:
    """The commit at exactly this ref. For one that is missing, git would take a tag named `refs/heads/main`."""
    commit = repo.commit(ref)
    if commit and any(repo.info(f"{space}/{ref}") for space in ("refs", "refs/tags", "refs/heads")):
        return None if repo.run("show-ref", "--verify", "--quiet", ref).returncode else commit
    return commit


def resolve(repo: Repository, revision: str) -> Oid | None:
    """The commit that a user means. git puts tags before branches, and anyone may push a tag named `origin/main`."""
    name = re.split(r"[~^]|@\{", revision)[0]
    if re.fullmatch(r"(?:[A-Z]+_)?HEAD|@|[0-9a-f]{40}|[0-9a-f]{64}|", name):
        return repo.commit(revision)
    if name.startswith("refs/"):
        refs = [name]
    elif "/" in name and f"remote.{name.partition('/')[0]}.url" in repo.settings:
        refs = [f"refs/remotes/{name}"]
    else:
        refs = [f"refs/heads/{name}", f"refs/remotes/{name}"]
    if ref := next((ref for ref in refs if at_ref(repo, ref)), None):
        return repo.commit(ref + revision[len(name) :])
    names_a_branch = len(refs) == 1 or at_ref(repo, f"refs/remotes/origin/{name}")
    return None if names_a_branch else repo.commit(revision)


def local(repo: Repository, branch: str) -> Tip | None:
    commit = at_ref(repo, f"refs/heads/{branch}")
    return Tip(branch, commit) if commit else None


def upstream(repo: Repository, branch: str) -> Tip | None:
    """What a branch tracks. A clone that never checked the branch out has `origin`'s."""
    if f"branch.{branch}.merge" in repo.settings:
        name = repo.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")
    else:
        name = "" if local(repo, branch) else f"refs/remotes/origin/{branch}"
    commit = at_ref(repo, name) if name else None
    return Tip(name.removeprefix("refs/remotes/").removeprefix("refs/heads/"), commit) if commit else None


def remote_default(repo: Repository) -> str | None:
    """The default branch of `origin`, as recorded when it was cloned."""
    name = repo.git("symbolic-ref", "-q", "refs/remotes/origin/HEAD", accept=(0, 1))
    return name.removeprefix("refs/remotes/origin/") or None


def is_valid_name(repo: Repository, branch: str) -> bool:
    return not branch.startswith("-") and repo.run("check-ref-format", f"refs/heads/{branch}").returncode == 0


def switch_to_new(repo: Repository, branch: str) -> None:
    repo.git("switch", "--quiet", "--no-track", "--create", branch)


def names(repo: Repository) -> set[str]:
    return {*repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()}


def fetch(repo: Repository, branch: str) -> str | None:
    """Brings a branch's upstream up to date, if it has one. Gives the reason if that fails, and never asks."""
    remote, ref = (repo.settings.get(f"branch.{branch}.{key}") for key in ("remote", "merge"))
    if not (remote and ref) or remote == ".":
        return None
    from gitloop.process import run_command

    command = ["git", "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--", remote, ref]
    outcome = run_command(command, repo.root, _FETCH_SECONDS, env={"GIT_TERMINAL_PROMPT": "0"})
    return f"git fetch {outcome.describe(_FETCH_SECONDS)}" if outcome.code != 0 else None

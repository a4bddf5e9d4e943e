"""Branches and their upstreams."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gitloop.git.repository import Oid, Repository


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
    elif any(name.startswith(f"{remote}/") for remote in remotes(repo)):
        refs = [f"refs/remotes/{name}"]
    else:
        refs = [f"refs/heads/{name}", f"refs/remotes/{name}"]
    for ref in refs:
        if at_ref(repo, ref):
            return repo.commit(ref + revision[len(name) :])
    names_a_branch = len(refs) == 1 or remotes_having(repo, name)
    return None if names_a_branch else repo.commit(revision)


def remotes(repo: Repository) -> list[str]:
    """Their names, with the one that git would take by default first."""
    named = [key[len("remote.") : -len(".url")] for key in repo.settings if re.fullmatch(r"remote\..+\.url", key)]
    usual = [repo.settings.get("checkout.defaultremote"), "origin", repo.settings.get("clone.defaultremotename")]
    return list(dict.fromkeys([*(name for name in usual if name and name in named), *named]))


def remote_of(name: str, among: Iterable[str]) -> str | None:
    """The first of some remotes with which a name such as `origin/main` begins."""
    return next((remote for remote in among if name.startswith(f"{remote}/")), None)


def default_remote(repo: Repository) -> str:
    return next(iter(remotes(repo)), "origin")


def push_remote(repo: Repository, branch: str) -> str:
    """The one that `git push` would take."""
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    chosen = (repo.settings.get(key) for key in keys)
    return next((name for name in chosen if name and name in remotes(repo)), default_remote(repo))


def remotes_having(repo: Repository, branch: str) -> list[str]:
    """Those from which a branch has been fetched. CI services fill `origin/` without configuring a remote."""
    candidates = dict.fromkeys([*remotes(repo), "origin"])
    return [remote for remote in candidates if at_ref(repo, f"refs/remotes/{remote}/{branch}")]


def local(repo: Repository, branch: str) -> Tip | None:
    commit = at_ref(repo, f"refs/heads/{branch}")
    return Tip(branch, commit) if commit else None


def upstream(repo: Repository, branch: str) -> Tip | None:
    """What a branch tracks. In a clone that never checked the branch out, what it would track."""
    if f"branch.{branch}.merge" in repo.settings:
        name = repo.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")
    elif local(repo, branch):
        return None
    else:
        having = remotes_having(repo, branch)
        if not having:
            return None
        name = f"refs/remotes/{having[0]}/{branch}"
    commit = at_ref(repo, name) if name else None
    return Tip(name.removeprefix("refs/remotes/").removeprefix("refs/heads/"), commit) if commit else None


def remote_default(repo: Repository) -> str | None:
    """The default branch of the default remote, as recorded when it was cloned."""
    folder = f"refs/remotes/{default_remote(repo)}/"
    return repo.git("symbolic-ref", "-q", f"{folder}HEAD", accept=(0, 1)).removeprefix(folder) or None


class Branch(NamedTuple):
    """A local or a fetched branch. `name` is what its own repository calls it."""

    name: str
    tip: Tip
    is_fetched: bool


def every_branch(repo: Repository, *filters: str) -> list[Branch]:
    """`filters` are options of `git for-each-ref`."""
    found = []
    prefixes = [f"{remote}/" for remote in sorted(remotes(repo), key=len, reverse=True)]
    form = "--format=%(objectname) %(objecttype) %(refname) %(symref)"
    for row in repo.git("for-each-ref", form, *filters, "refs/heads", "refs/remotes").split("\n"):
        if not row:
            continue
        commit, kind, ref, target = row.split(" ")
        if target or kind != "commit":
            continue
        _, space, short = ref.split("/", 2)
        name = short
        if space == "remotes":
            prefix = next((prefix for prefix in prefixes if short.startswith(prefix)), None)
            name = short.removeprefix(prefix) if prefix else short.partition("/")[2]
        found.append(Branch(name, Tip(short, Oid(commit)), space == "remotes"))
    return found


def is_valid_name(repo: Repository, branch: str) -> bool:
    return not branch.startswith("-") and repo.run("check-ref-format", f"refs/heads/{branch}").returncode == 0


def names(repo: Repository) -> set[str]:
    return {*repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()}

"""Fetches and pushes, with no question asked."""

from collections.abc import Container

from gitloop.git.repository import GitError, Oid, Repository
from gitloop.system.process import run_command

_SECONDS = 300
_FETCH_SECONDS = 60
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def at_origin(repo: Repository, branch: str) -> Oid | None:
    ref = f"refs/heads/{branch}"
    rows = (line.partition("\t") for line in _remote(repo, "ls-remote", "origin", ref).splitlines())
    return next((Oid(commit) for commit, _, name in rows if name == ref), None)


def push(repo: Repository, branch: str, commit: Oid, *, there: Oid | None, ours: Container[str]) -> None:
    """`there` is what origin was seen to have. Unless that is one of `ours`, only a fast-forward replaces it."""
    ref = f"refs/heads/{branch}"
    lease = [f"--force-with-lease={ref}:{there}"] if there and there in ours else []
    _remote(repo, "push", "--quiet", "--no-follow-tags", *lease, "origin", f"{commit}:{ref}")


def _remote(repo: Repository, verb: str, *arguments: str) -> str:
    command = ["git", "-c", "advice.pushUpdateRejected=false", verb, *arguments]
    outcome = run_command(command, repo.root, _SECONDS, env=_UNATTENDED, with_ssh_agent=True)
    if outcome.code != 0:
        raise GitError(verb, f"it {outcome.describe(_SECONDS)}\n{outcome.tail(6)}".encode())
    return outcome.output


def fetch(repo: Repository, branch: str) -> str | None:
    """Brings a branch's upstream up to date, if it has one. Gives the reason if that fails, and never asks."""
    remote, ref = (repo.settings.get(f"branch.{branch}.{key}") for key in ("remote", "merge"))
    if not (remote and ref) or remote == ".":
        return None
    command = ["git", "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--", remote, ref]
    outcome = run_command(command, repo.root, _FETCH_SECONDS, env={"GIT_TERMINAL_PROMPT": "0"}, with_ssh_agent=True)
    return f"git fetch {outcome.describe(_FETCH_SECONDS)}" if outcome.code != 0 else None

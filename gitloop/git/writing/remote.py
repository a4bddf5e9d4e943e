"""Fetches and pushes. A batch's ask no question; a reviewer's may ask at the terminal, as git does."""

from collections.abc import Container

from gitloop.git import ancestry, branches
from gitloop.git.repository import GitError, Oid, Repository
from gitloop.git.writing.fast_forward import NO_HOOKS
from gitloop.system.process import run_command

_SECONDS = 300
_FETCH_SECONDS = 60
_NO_SUCH_REF = 2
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


def fetch_all(repo: Repository) -> dict[str, str]:
    """Every remote's branches. Gives what git said of each remote that failed.

    It prunes nothing: a branch that was deleted there may hold a rejection.
    """
    results = {
        name: repo.run(*NO_HOOKS, "fetch", "--quiet", "--no-tags", "--", name) for name in branches.remotes(repo)
    }
    return {name: _said(result.stderr) for name, result in results.items() if result.returncode}


def fetch_branch(repo: Repository, remote: str, branch: str) -> Oid | None:
    """None if the remote has no such branch, or cannot be reached."""
    ref = f"refs/remotes/{remote}/{branch}"
    options = ("--quiet", "--no-tags", "--no-write-fetch-head")
    if repo.run(*NO_HOOKS, "fetch", *options, "--", remote, f"+refs/heads/{branch}:{ref}").returncode:
        return None
    return branches.at_ref(repo, ref)


def set_upstream(repo: Repository, branch: str, remote: str) -> None:
    """To the remote's branch of the same name."""
    repo.configure(f"branch.{branch}.remote", remote)
    repo.configure(f"branch.{branch}.merge", f"refs/heads/{branch}")


def is_deleted(repo: Repository, remote: str, branch: str) -> bool:
    """Whether the remote answers, and has no such branch."""
    return repo.run("ls-remote", "--exit-code", "--", remote, f"refs/heads/{branch}").returncode == _NO_SUCH_REF


def push_onto(repo: Repository, remote: str, branch: str, commit: Oid, there: Oid | None, *, hooks: bool) -> str | None:
    """Only ever a fast-forward, and of a branch that is still at `there`. Gives what git said if it failed."""
    ref = f"refs/heads/{branch}"
    options = ["--quiet", "--no-follow-tags", "--recurse-submodules=no"]
    if there and ancestry.is_ancestor(repo, there, commit):
        options.append(f"--force-with-lease={ref}:{there}")  # or a branch that was deleted would be made again
    settings = ("-c", "advice.pushUpdateRejected=false", *(() if hooks else NO_HOOKS))
    result = repo.run(*settings, "push", *options, "--", remote, f"{commit}:{ref}")
    return _said(result.stderr + result.stdout) if result.returncode else None


def _said(output: bytes) -> str:
    return output.decode(errors="replace").strip()

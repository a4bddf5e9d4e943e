"""How a staged key recovery gets past each check that refuses it."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.git import branches
from gitloop.keys.own_key import KEY_SETTING
from gitloop.report.data import Json
from gitloop.trust.base import Base

_BUNDLE = "recovery.bundle"


class LandingStep(NamedTuple):
    id: str
    text: str
    commands: Sequence[str]


def landing_steps(base: Base, name: str, key_path: str) -> list[LandingStep]:
    """The first and the last are always due. Of those between, the one that fits the server is."""
    commit = _git("commit", "--no-verify", "-m", f"Recover the key of {name}")
    use_key = _git("config", KEY_SETTING, key_path)
    return [
        LandingStep("commit", "commit it alone, past this clone's hooks", [commit]),
        *_onto_the_base(base),
        LandingStep("key", "once it has landed, sign with the new key", [use_key]),
    ]


def landing_rows(steps: Sequence[LandingStep]) -> list[str]:
    rows = [
        "",
        "Nothing proves who made this key, so the merge rule refuses the change, and `audit` will show it.",
        "Whoever administers the branch confirms the fingerprint with you, and lets it past the check.",
    ]
    for step in steps:
        rows += [f"{step.text}:", *(f"  {command}" for command in step.commands)]
    return rows


def landing_json(steps: Sequence[LandingStep]) -> list[Json]:
    return [step._asdict() for step in steps]


def _onto_the_base(base: Base) -> list[LandingStep]:
    repo = base.tree.repo
    remote = branches.remote_of(base.name, branches.remotes(repo))
    if remote is None:
        if repo.branch() == base.name:
            return []
        return [LandingStep("local", f"move {base.name} to it", [_git("fetch", ".", f"HEAD:{base.name}")])]
    target = f"HEAD:{base.name.removeprefix(f'{remote}/')}"
    return [
        LandingStep("push", f"if {remote} checks nothing, push it", [_git("push", "--no-verify", remote, target)]),
        LandingStep(
            "ci",
            "if CI checks it, open a pull request, which an administrator merges though the check fails",
            [_git("push", "--no-verify", remote, "HEAD:refs/heads/recover-key")],
        ),
        LandingStep(
            "bundle",
            f"if {remote} has a pre-receive hook, send its administrator a bundle",
            [_git("bundle", "create", _BUNDLE, f"{base.name}..HEAD")],
        ),
        LandingStep("server", "which they fetch in the server's repository", [_git("fetch", _BUNDLE, target)]),
    ]


def _git(*arguments: str) -> str:
    return shlex.join(["git", *arguments])

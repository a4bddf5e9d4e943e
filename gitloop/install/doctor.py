"""What `doctor` examines. A fault stops gitloop from working; a warning weakens what it proves."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError
from gitloop.git import settings
from gitloop.git.ancestry import is_shallow
from gitloop.git.repository import Repository
from gitloop.install import git_hooks, hook_managers, shims
from gitloop.install.first_key import unlisted_key, unprompted_key
from gitloop.install.outside_check import find_outside_check, missing_outside_check
from gitloop.keys import key_files
from gitloop.keys.own_key import KEY_SETTING, signing_key
from gitloop.keys.signers_file import doubtful_signers, short_of_quorum
from gitloop.limits import DATA_BYTES
from gitloop.loops.lint import lint_policy, policy_notices
from gitloop.trust.base import THIS_CHANGE, Base, has_policy
from gitloop.trust.policy import CONFIG_PATH, SIGNERS_PATH, Enforce, Signatures
from gitloop.trust.signers import Signer, parse_signers
from gitloop.verdict.find_base import PINNED_BRANCH, find_base

OK, WARNING, FAULT = "ok", "warning", "fault"
_OLDEST_GIT = (2, 38)
_INSTALL = "run `gitloop hooks install`"


class Observation(NamedTuple):
    status: str
    finding: Finding


Observations = Iterator[Observation]


def diagnose(repo: Repository) -> list[Observation]:
    """A part that cannot be examined is a fault, and the other parts are examined all the same."""
    parts = (_git, _policy, _hooks, _against_base)
    return list(dict.fromkeys(seen for part in parts for seen in _catching_errors(part(repo))))


def _catching_errors(part: Observations) -> Observations:
    try:
        yield from part
    except GitloopError as error:
        yield Observation(FAULT, error.finding)
    except OSError as error:
        yield _observed(FAULT, "io-error", str(error), "check the permissions")


def _against_base(repo: Repository) -> Observations:
    base = find_base(repo, git_hooks.current_files(repo), Cache(None))
    for part in (_base, _outside_check, _settings, _signatures) if base.adopted else ():
        yield from _catching_errors(part(repo, base))


def _observed(status: str, rule: str, message: str, hint: str | None = None) -> Observation:
    return Observation(status, Finding(rule, message, hint=hint))


def _git(repo: Repository) -> Observations:
    version = settings.version(repo)
    name = f"git {'.'.join(map(str, version))}"
    old = _observed(FAULT, "old-program", f"{name} is too old", "install git 2.38 or later")
    yield old if version < _OLDEST_GIT else _observed(OK, "git", name)
    if is_shallow(repo):
        message = "this clone is shallow, so the start of a change may be missing"
        yield _observed(WARNING, "shallow-clone", message, "run `git fetch --unshallow`")


def _policy(repo: Repository) -> Observations:
    files = git_hooks.current_files(repo)
    if not has_policy(files):
        base = find_base(repo, files, Cache(None))
        if not base.adopted:
            yield _observed(FAULT, "no-policy", f"there is no {CONFIG_PATH}", "run `gitloop init` in a worktree")
            return
        files = base.policy_files
    faults = lint_policy(files)
    yield from [Observation(FAULT, fault) for fault in faults] or [_observed(OK, "policy", "the policy loads")]
    yield from (Observation(WARNING, finding) for finding in policy_notices(files))


def _hooks(repo: Repository) -> Observations:
    foreign = git_hooks.foreign_folder(repo)
    folder = foreign or git_hooks.own_folder(repo)
    for event in git_hooks.events(repo):
        slot = shims.shim_path(folder, event)
        if (configured := git_hooks.configured_shim(repo, event)) and git_hooks.has_config_hooks(repo):
            yield _shim(configured, event)
        elif (manager := hook_managers.calling(repo, event, folder / event)) and not shims.is_shim(slot):
            yield from _through_manager(manager, folder / event, event)
        elif foreign is None:
            yield _shim(slot, event)
            for lacking in hook_managers.lacking(repo, event):
                # pre-commit keeps gitloop's hook running. The others put it out of action.
                yield Observation(OK if lacking.name == hook_managers.PRE_COMMIT else WARNING, lacking.advice())
        elif git_hooks.calls_gitloop(path := git_hooks.users_hook(foreign, event), event):
            absent = git_hooks.husky_absent(foreign, event)
            yield Observation(FAULT, absent[0]) if absent else _on_path(path, event, OK)
        else:
            finding = git_hooks.line_to_add(repo, path, event)
            yield Observation(FAULT, finding._replace(hint=_INSTALL) if git_hooks.has_config_hooks(repo) else finding)


def _through_manager(manager: str, hook: Path, event: str) -> Observations:
    if manager == hook_managers.LEFTHOOK and not shutil.which("gitloop"):
        yield _on_path(hook, event, OK)
    else:
        yield _observed(OK, "hook", f"the {event} hook runs gitloop through {manager}")
    if manager == hook_managers.PRE_COMMIT and event == "pre-push":
        message = "pre-commit tells gitloop of one ref in a push, and of no deletion"
        yield _observed(WARNING, "hook-manager", message, _INSTALL)


def _shim(path: Path, event: str) -> Observation:
    if not shims.is_shim(path):
        if git_hooks.calls_gitloop(path, event):
            return _on_path(path, event, OK)
        return _observed(FAULT, "hook-missing", f"the {event} hook does not run gitloop", _INSTALL)
    if not os.access(path, os.X_OK):
        return _observed(FAULT, "hook-not-executable", f"{path} is not executable, so git skips it", _INSTALL)
    if not shims.finds_its_interpreter(path):
        return _on_path(path, event, WARNING)
    return _observed(OK, "hook", f"the {event} hook runs gitloop")


def _on_path(path: Path, event: str, status: str) -> Observation:
    """A hook that depends on PATH: by its author's choice, or, with a warning, as its Python has gone."""
    if not shutil.which("gitloop"):
        hint = "put gitloop on PATH" if status == OK else _INSTALL
        return _observed(FAULT, "hook-interpreter", f"{path} cannot find gitloop", hint)
    if status == OK:
        return _observed(OK, "hook", f"the {event} hook runs the gitloop on PATH")
    return _observed(status, "hook-interpreter", f"the {event} hook's Python has gone, so it relies on PATH", _INSTALL)


def _base(repo: Repository, base: Base) -> Observations:
    yield _observed(OK, "base", f"the base is {base.name}")
    if base.lost_policy:
        hint = "see `gitloop check --merge`, which says how to put it back"
        yield _observed(FAULT, "policy-missing", f"{base.name} has lost its policy, so nothing can land", hint)
    if base.policy_from == THIS_CHANGE:
        yield _observed(WARNING, "set-up", f"the policy is not on {base.branch} yet", "commit it, and land it there")
    if pinned := repo.settings.get(PINNED_BRANCH):
        yield from (Observation(WARNING, finding) for finding in git_hooks.pin_findings(pinned, base.policy.base))
    else:
        hint = f"run `git config {PINNED_BRANCH} {shlex.quote(base.branch)}`"
        yield _observed(WARNING, "base-pin", "the base branch's name is not pinned in this clone", hint)


def _outside_check(repo: Repository, base: Base) -> Observations:
    if repo.bare:
        return  # its own hook is the gate
    files = git_hooks.current_files(repo)
    if gate := find_outside_check(repo, files):
        yield _observed(OK, "gate", f"{gate} runs gitloop")
    yield from (Observation(WARNING, finding) for finding in missing_outside_check(repo, files))


def _settings(repo: Repository, base: Base) -> Observations:
    policy = base.policy
    if policy.enforce is Enforce.WARN:
        yield _observed(WARNING, "enforce-warn", "nothing is refused", f"set `enforce: block` in {CONFIG_PATH}")
    if not policy.tests:
        yield _observed(
            WARNING, "no-tests", "the policy runs no tests", f"list commands under `tests` in {CONFIG_PATH}"
        )
    names = ("requirements.md", "work-item-state.json", "records/record.yaml", "records/record.yaml.sig")
    if ignored := sorted(git_hooks.current_files(repo).ignored([f"{policy.spec_dir}/ITEM/{name}" for name in names])):
        hint = f"drop the rule that `git check-ignore -v {shlex.quote(ignored[0])}` names"
        yield _observed(FAULT, "ignored-specs", f"git ignores {ignored[0]}, so a work item cannot be committed", hint)


def _signatures(repo: Repository, base: Base) -> Observations:
    if base.policy.signatures is Signatures.OFF:
        hint = f"list keys with `gitloop signers add`, and set `signatures: required` in {CONFIG_PATH}"
        yield _observed(WARNING, "signatures-off", "signatures are off, so anyone can write an approval", hint)
        return
    signers, _ = parse_signers(base.policy_files.read(SIGNERS_PATH, DATA_BYTES) or b"")
    yield from (Observation(WARNING, finding) for finding in doubtful_signers(signers))
    yield from (Observation(FAULT, finding) for finding in short_of_quorum(signers, base.policy))
    if not key_files.can_sign():
        yield _observed(FAULT, "old-program", "this ssh-keygen cannot sign", "install OpenSSH 8.2 or later")
        return
    yield _observed(OK, "ssh-keygen", f"ssh-keygen can sign ({key_files.openssh_version()})")
    if not repo.bare:
        yield from _own_key(repo, signers)


def _own_key(repo: Repository, signers: list[Signer]) -> Observations:
    """An agent's clone, or CI's, has no key and needs none."""
    hint = f"a person names theirs with `git config {KEY_SETTING} PATH`"
    if (path := signing_key(repo)) is None:
        yield _observed(WARNING, "no-signing-key", "no signing key is configured, so you cannot approve", hint)
        return
    if not os.path.isfile(path):
        yield _observed(FAULT, "bad-key", f"your signing key {path} is not there", hint)
        return
    key = key_files.read_key(path)
    if names := [name for signer in signers if signer.key == key for name in signer.names]:
        yield _observed(OK, "key", f"your key is listed for {names[0]}")
    elif not any(signer.is_authority for signer in signers):
        yield Observation(WARNING, unlisted_key(repo, key))
    if key.startswith("sk-"):
        return  # a security key asks for a touch
    if key_files.is_unencrypted(path):
        yield Observation(WARNING, unprompted_key(path))
    elif key_files.is_in_agent(key):
        message = "your key is in ssh-agent, so an agent that runs as you could sign with it"
        yield _observed(
            WARNING, "unprompted-key", message, "load it with `ssh-add -c`, which asks each time, if you have not"
        )

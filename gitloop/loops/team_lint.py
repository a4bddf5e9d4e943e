"""Whether the people, owners and robots of a policy exist, and are enough to meet its rules."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from gitloop.errors import Finding, as_command, closest
from gitloop.formats.codeowners import Entry
from gitloop.formats.fields import Field
from gitloop.formats.yaml import load_yaml
from gitloop.git.changes import all_paths
from gitloop.git.snapshot import Snapshot
from gitloop.keys.signers_file import is_for_gitloop, is_pattern, people_able
from gitloop.limits import DATA_BYTES
from gitloop.trust.base import find_code_owners
from gitloop.trust.code_owners import host_of, parse_code_owners, people_by_handle
from gitloop.trust.config import setting_fields
from gitloop.trust.path_rules import Owners, is_among
from gitloop.trust.policy import (
    CODEOWNERS_PATHS,
    CONFIG_PATH,
    SIGNERS_PATH,
    CodeOwnersFile,
    CodeOwnersStyle,
    Policy,
    Signatures,
)
from gitloop.trust.set_up import GITLAB_RECIPE
from gitloop.trust.signers import read_signers
from gitloop.trust.team_settings import owners_named


class TeamLint:
    """`policy` is the one in `files`, with its CODEOWNERS."""

    def __init__(self, files: Snapshot, policy: Policy) -> None:
        self._files, self._policy = files, policy
        self._fields = settings_in(files)
        self._is_signed = policy.signatures is Signatures.REQUIRED
        self._signers = list(filter(is_for_gitloop, read_signers(files))) if self._is_signed else []

    def findings(self) -> list[Finding]:
        found = [*self._unlisted_names(), *self._robots(), *self._code_owners()]
        # A name that is misspelt or unmapped leaves its rule short too, and saying so once is enough.
        return found or list(self._unreachable_rules())

    def _is_listed(self, name: str) -> bool:
        return not self._is_signed or any(one.is_named(name) or is_among(name, one.names) for one in self._signers)

    def _unlisted_names(self) -> Iterator[Finding]:
        teams = [name for name, _ in self._policy.teams]
        listed = (name for signer in self._signers for name in signer.names)
        known = [*teams, *(name for name in listed if not self._policy.is_robot(name))]
        for field in owners_named(self._fields):
            name = field.text()
            if not (is_among(name, teams) or self._is_listed(name)):
                message = f"`{name}` is no team, and is not in {SIGNERS_PATH}"
                yield Finding("unknown-signer", message, CONFIG_PATH, field.line, _how_to_list(name, known))
        for name, field in self._fields["teams"].mapping().items() if teams else ():
            if any(is_among(name, signer.names) for signer in self._signers):
                message = f"`{name}` is both a team and a signer"
                yield Finding("bad-value", message, CONFIG_PATH, field.key_line, "give the team another name")

    def _robots(self) -> Iterator[Finding]:
        if not (self._policy.robots and self._is_signed):
            return
        names = [name for signer in self._signers for name in signer.names]
        for robot, field in self._fields["robots"].mapping().items():
            if not self._is_listed(robot):
                message = f"the robot `{robot}` is not in {SIGNERS_PATH}"
                yield Finding("unknown-signer", message, CONFIG_PATH, field.key_line, _how_to_list(robot, names))
            plain = [signer for signer in self._signers if not signer.is_authority]
            keys = {signer.key for signer in plain if signer.is_named(robot) or is_among(robot, signer.names)}
            for signer in (signer for signer in self._signers if signer.key in keys):
                others = [name for name in signer.names if is_pattern(name) or not self._policy.is_robot(name)]
                if others:
                    message = f"the key of the robot {robot} also signs as `{others[0]}`, which is a person"
                    hint = "list a robot's key under its own name alone"
                    yield Finding("bad-signer", message, SIGNERS_PATH, signer.line, hint)

    def _code_owners(self) -> Iterator[Finding]:
        style = self._policy.codeowners
        if style is CodeOwnersStyle.UNREAD:
            return
        file, line = find_code_owners(self._files, style), self._fields["codeowners"].line
        if file is None:
            hint = f"commit one as {CODEOWNERS_PATHS[1]}, or take `codeowners` out"
            yield Finding("bad-codeowners", "there is no CODEOWNERS where the host looks", CONFIG_PATH, line, hint)
            return
        if host_of(file, style) is None and self._files.code().entry(GITLAB_RECIPE):
            message = f"GitHub and GitLab read {file.path} differently, and it could be for either"
            hint = "write `codeowners: gitlab` or `codeowners: github`"
            yield Finding("bad-codeowners", message, CONFIG_PATH, line, hint)
            return
        yield from parse_code_owners(file, style).skipped
        yield from self._unmapped_owners(file)

    def _unmapped_owners(self, file: CodeOwnersFile) -> Iterator[Finding]:
        people_of, seen = people_by_handle(self._policy), set()
        for entry in sorted(self._entries_in_scope(file), key=lambda entry: entry.line):
            for owner in entry.owners:
                if owner.casefold() in seen or people_of(owner) != (owner,):
                    continue
                seen.add(owner.casefold())
                is_a_person = self._is_listed(owner) and not self._policy.is_robot(owner)
                if not is_a_person or (owner.startswith("@") and not self._is_signed):
                    hint = f'add `"{owner}": PERSON` under `handles` in {CONFIG_PATH}; a team will do too'
                    yield Finding("unknown-owner", f"`{owner}` maps to no one", file.path, entry.line, hint)

    def _entries_in_scope(self, file: CodeOwnersFile) -> list[Entry]:
        sections = parse_code_owners(file, self._policy.codeowners).sections
        lines = {owners.line for owners in self._owners_in_scope if owners.file == file.path}
        return [entry for section in sections for entry in section if entry.line in lines]

    @cached_property
    def _owners_in_scope(self) -> list[Owners]:
        """A pilot in one folder need not map the owners of all the others."""
        policy = self._policy
        if not (policy.guard.written and policy.codeowners_sections):
            return policy.all_owners
        of_files = (owners for path in every_path(self._files) for owners in policy.owners_of(path))
        return list(dict.fromkeys([*(rule.owners for rule in policy.owners), *of_files]))

    def _unreachable_rules(self) -> Iterator[Finding]:
        for owners in self._owners_in_scope:
            if self._is_signed:
                able = people_able(self._signers, self._policy, owners.signers)
            else:
                able = len(owners.signers) or None
            if able is not None and able < owners.quorum:
                message = f"this rule needs {owners.quorum} of the listed people, and can use {able}"
                hint = "name more people, list them with `gitloop signers add NAME KEY`, or lower the quorum"
                yield Finding("bad-signer", message, owners.file, owners.line, hint)


def every_path(files: Snapshot) -> list[str]:
    return all_paths(files.code(files.untracked()))


def settings_in(files: Snapshot) -> Mapping[str, Field]:
    return setting_fields(load_yaml(files.read(CONFIG_PATH, DATA_BYTES) or b"", CONFIG_PATH))


def _how_to_list(name: str, known: list[str]) -> str:
    """A team's addresses share their domain, which would make any two look alike."""
    by_user = {one.partition("@")[0]: one for one in known}
    meant = closest(name.partition("@")[0], list(by_user))
    hint = f"take it out, or list it with {as_command('gitloop', 'signers', 'add', name, 'KEY')}"
    return f"{hint}; or did you mean `{by_user[meant]}`?" if meant else hint

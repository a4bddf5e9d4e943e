"""Whether the people, owners and robots of a policy are the ones that its author meant."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from gitloop.errors import Finding, as_command, closest
from gitloop.formats.codeowners import Entry
from gitloop.formats.fields import Field
from gitloop.formats.globs import translate_region
from gitloop.formats.yaml import load_yaml
from gitloop.git.changes import all_paths
from gitloop.git.snapshot import Snapshot
from gitloop.keys.signers_file import is_for_gitloop, is_pattern, people_able
from gitloop.limits import DATA_BYTES
from gitloop.trust.base import find_code_owners, has_policy
from gitloop.trust.code_owners import host_of, parse_code_owners, people_by_handle
from gitloop.trust.config import setting_fields
from gitloop.trust.path_rules import Globs, Owners, is_among
from gitloop.trust.policy import (
    CODEOWNERS_PATHS,
    CONFIG_PATH,
    POLICY_DIR,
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
        self._fields = _settings(files)
        self._is_signed = policy.signatures is Signatures.REQUIRED
        self._signers = list(filter(is_for_gitloop, read_signers(files))) if self._is_signed else []

    def findings(self) -> list[Finding]:
        found = [*self._unlisted_names(), *self._robots(), *self._code_owners()]
        # A name that is misspelt or unmapped leaves its rule short too, and saying so once is enough.
        return found or list(self._unreachable_rules())

    def notices(self) -> list[Finding]:
        return [
            *unread_code_owners(self._files),
            *self._globs_that_miss(),
            *self._entries_that_miss(),
            *self._owners_of_the_policy(),
            *self._robots_that_wait(),
        ]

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
        of_files = (owners for path in self._paths for owners in policy.owners_of(path))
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

    def _globs_that_miss(self) -> Iterator[Finding]:
        """A slip in one of these settings would ask nothing of the files that it was written for."""
        policy = self._policy
        settings = [(rule.paths, rule.owners.line) for rule in policy.owners]
        if policy.guard.written:
            settings.append((policy.guard, self._fields["guard"].line))
        if policy.signoff.exclude.written:
            settings.append((policy.signoff.exclude, self._fields["signoff"].line))
        settings += [(one.paths, self._fields["tests"].line) for one in policy.test_commands if one.paths.written]
        for globs, line in settings:
            for pattern in globs.written:
                alone = Globs((pattern,), tuple(translate_region(pattern)))
                if not any(map(alone.match, self._paths)):
                    hint = "a glob is a whole path from the root: write `**/*.sql` for any depth"
                    yield Finding("glob-misses", f"`{pattern}` matches no file", CONFIG_PATH, line, hint)
        for rule in policy.owners:
            matched = list(filter(rule.paths.match, self._paths))
            if matched and not any(map(policy.is_in_scope, matched)):
                message, hint = "this rule's paths are outside `guard`, so it asks nothing", "add them to `guard`"
                yield Finding("glob-misses", message, CONFIG_PATH, rule.owners.line, hint)

    def _entries_that_miss(self) -> Iterator[Finding]:
        entries = (entry for section in self._policy.codeowners_sections for entry in section.entries)
        missing = [entry.line for entry in entries if not any(map(entry.matches, self._paths))]
        hint = "check its spelling; on GitLab a folder ends in `/`"
        for line in sorted(missing):
            yield Finding("glob-misses", "this line matches no file", self._policy.codeowners_path, line, hint)

    def _owners_of_the_policy(self) -> Iterator[Finding]:
        policy = self._policy
        own = policy.owners_of(CONFIG_PATH)
        if policy.has_owners and not own and policy.approval.quorum == 1:
            message = "the policy has no owners, so one signer can take the others' rules out of it"
            hint = f"add `{{paths: [{POLICY_DIR}/], quorum: 2}}` to `owners`"
            yield Finding("policy-unowned", message, CONFIG_PATH, hint=hint)
        for owners in own if self._is_signed else ():
            if people_able(self._signers, policy, owners.signers) == owners.quorum:
                message = "the policy needs every one of these owners, so none could be replaced without their own key"
                yield Finding("no-spare-owner", message, owners.file, owners.line, "name one more than the quorum")

    def _robots_that_wait(self) -> Iterator[Finding]:
        policy = self._policy
        for robot, globs in policy.robots if policy.has_owners else ():
            if path := next(filter(policy.owners_of, filter(globs.match, self._paths)), None):
                owners = policy.owners_of(path)[0]
                message = f"{path} has owners, so {robot} cannot land it unattended"
                hint = "leave the robot's paths out of this rule"
                yield Finding("robot-waits", message, owners.file, owners.line, hint)

    @cached_property
    def _paths(self) -> list[str]:
        return all_paths(self._files.code(self._files.untracked()))


def unread_code_owners(files: Snapshot) -> list[Finding]:
    """`codeowners: false` says that this is meant."""
    path = next(filter(files.code(CODEOWNERS_PATHS).entry, CODEOWNERS_PATHS), None)
    if path is None or not has_policy(files) or "codeowners" in _settings(files):
        return []
    message = f"{path} is not enforced: gitloop does not ask for its owners' approval"
    hint = f"set `codeowners: true` and `handles` in {CONFIG_PATH}, or `codeowners: false` if that is meant"
    return [Finding("codeowners-unread", message, path, hint=hint)]


def _settings(files: Snapshot) -> Mapping[str, Field]:
    return setting_fields(load_yaml(files.read(CONFIG_PATH, DATA_BYTES) or b"", CONFIG_PATH))


def _how_to_list(name: str, known: list[str]) -> str:
    """A team's addresses share their domain, which would make any two look alike."""
    by_user = {one.partition("@")[0]: one for one in known}
    meant = closest(name.partition("@")[0], list(by_user))
    hint = f"take it out, or list it with {as_command('gitloop', 'signers', 'add', name, 'KEY')}"
    return f"{hint}; or did you mean `{by_user[meant]}`?" if meant else hint

"""A team's settings that load, and protect less than their author is likely to think."""

from collections.abc import Iterator, Mapping, Sequence

from gitloop.errors import Finding
from gitloop.formats.fields import Field
from gitloop.formats.globs import translate_region
from gitloop.git.snapshot import Snapshot
from gitloop.keys.signers_file import people_able
from gitloop.loops.team_lint import every_path, settings_in
from gitloop.trust.base import has_policy
from gitloop.trust.path_rules import Globs
from gitloop.trust.policy import CODEOWNERS_PATHS, CONFIG_PATH, POLICY_DIR, Policy, Signatures
from gitloop.trust.signers import read_signers


def team_notices(files: Snapshot, policy: Policy) -> list[Finding]:
    """`policy` is the one in `files`, with its CODEOWNERS."""
    globs = list(_globs_by_line(policy, settings_in(files)))
    paths = every_path(files) if globs or policy.has_owners else []
    return [
        *unread_code_owners(files),
        *_globs_that_miss(globs, paths),
        *_rules_outside_the_guard(policy, paths),
        *_entries_that_miss(policy, paths),
        *_owners_of_the_policy(files, policy),
        *_robots_that_wait(policy, paths),
    ]


def unread_code_owners(files: Snapshot) -> list[Finding]:
    """`codeowners: false` says that this is meant."""
    path = next(filter(files.code(CODEOWNERS_PATHS).entry, CODEOWNERS_PATHS), None)
    if path is None or not has_policy(files) or "codeowners" in settings_in(files):
        return []
    message = f"{path} is not enforced: gitloop does not ask for its owners' approval"
    hint = f"set `codeowners: true` and `handles` in {CONFIG_PATH}, or `codeowners: false` if that is meant"
    return [Finding("codeowners-unread", message, path, hint=hint)]


def _globs_by_line(policy: Policy, fields: Mapping[str, Field]) -> Iterator[tuple[str, int]]:
    """Those in which a slip would ask nothing of the files that they were written for."""
    for rule in policy.owners:
        yield from ((glob, rule.owners.line) for glob in rule.paths.written)
    yield from ((glob, fields["guard"].line) for glob in policy.guard.written)
    yield from ((glob, fields["signoff"].line) for glob in policy.signoff.exclude.written)
    for command in policy.test_commands:
        yield from ((glob, fields["tests"].line) for glob in command.paths.written)


def _globs_that_miss(globs: Sequence[tuple[str, int]], paths: Sequence[str]) -> Iterator[Finding]:
    hint = "a glob is a whole path from the root: write `**/*.sql` for any depth"
    for glob, line in globs:
        if not any(map(Globs((glob,), tuple(translate_region(glob))).match, paths)):
            yield Finding("glob-misses", f"`{glob}` matches no file", CONFIG_PATH, line, hint)


def _rules_outside_the_guard(policy: Policy, paths: Sequence[str]) -> Iterator[Finding]:
    for rule in policy.owners:
        matched = list(filter(rule.paths.match, paths))
        if matched and not any(map(policy.is_in_scope, matched)):
            message = "this rule's paths are outside `guard`, so it asks nothing"
            yield Finding("glob-misses", message, CONFIG_PATH, rule.owners.line, "add them to `guard`")


def _entries_that_miss(policy: Policy, paths: Sequence[str]) -> Iterator[Finding]:
    entries = (entry for section in policy.codeowners_sections for entry in section.entries)
    hint = "check its spelling; on GitLab a folder ends in `/`"
    for line in sorted(entry.line for entry in entries if not any(map(entry.matches, paths))):
        yield Finding("glob-misses", "this line matches no file", policy.codeowners_path, line, hint)


def _owners_of_the_policy(files: Snapshot, policy: Policy) -> Iterator[Finding]:
    own = policy.owners_of(CONFIG_PATH)
    if policy.has_owners and not own and policy.approval.quorum == 1:
        message = "the policy has no owners, so one signer can take the others' rules out of it"
        hint = f"add `{{paths: [{POLICY_DIR}/], quorum: 2}}` to `owners`"
        yield Finding("policy-unowned", message, CONFIG_PATH, hint=hint)
    if policy.signatures is Signatures.OFF:
        return
    for owners in own:
        if people_able(read_signers(files), policy, owners.signers) == owners.quorum:
            message = "the policy needs every one of these owners, so none could be replaced without their own key"
            yield Finding("no-spare-owner", message, owners.file, owners.line, "name one more than the quorum")


def _robots_that_wait(policy: Policy, paths: Sequence[str]) -> Iterator[Finding]:
    for robot, globs in policy.robots:
        if path := next(filter(policy.owners_of, filter(globs.match, paths)), None):
            owners = policy.owners_of(path)[0]
            message = f"{path} has owners, so {robot} cannot land it unattended"
            yield Finding("robot-waits", message, owners.file, owners.line, "leave the robot's paths out of this rule")

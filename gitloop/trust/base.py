"""The base of a change, and the policy that it holds."""

import contextlib
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import InputError
from gitloop.git import branches
from gitloop.git.ancestry import parents
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.searching import last_commit
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.limits import DATA_BYTES
from gitloop.trust.policy import (
    CODEOWNERS_PATHS,
    CODEOWNERS_PLACES,
    CONFIG_PATH,
    POLICY_DIR,
    CodeOwnersFile,
    CodeOwnersStyle,
    Policy,
)

DEFAULTS, THIS_CHANGE = "defaults", "this change"


class Base(NamedTuple):
    """What a change is judged against."""

    branch: str
    """The name of the base branch."""
    name: str
    """The revision, as the user would name it."""
    commit: Oid | None
    tree: Tree
    policy: Policy
    policy_files: Snapshot
    policy_from: str
    """`name`, unless the base has no policy yet."""
    policy_id: str | None
    """A fingerprint of every policy file; None for the defaults."""
    lost_policy: bool = False
    """The base had a policy and has none now. The last one that it had still holds."""
    signer_files: Snapshot | None = None
    """Where the list of signers is read, if not with the policy."""

    @property
    def tip(self) -> Tip:
        return Tip(self.name, self.commit)

    @property
    def adopted(self) -> bool:
        return self.policy_from != DEFAULTS

    def protects(self, branch: str | None) -> bool:
        return branch is not None and (branch == self.branch or self.policy.protected.match(branch))


def branch_tip(repo: Repository, branch: str) -> Tip | None:
    """A branch's upstream, else the branch. Until the upstream has a policy, a branch that has one stands for it."""
    # A server's branches are its own, and anyone may push to it under `refs/remotes/`.
    remote = None if repo.bare else branches.upstream(repo, branch)
    if remote and has_policy(Tree.of(repo, remote.commit)):
        return remote
    return branches.local(repo, branch) or remote


def base_at(
    repo: Repository,
    branch: str,
    tip: Tip,
    snapshot: Snapshot,
    cache: Cache,
    *,
    past: bool = False,
    look_back: bool = True,
) -> Base:
    """Only where the base has never had a policy is one read from the local base branch, or from the snapshot.

    For a base in the `past`, today's local branch has no say. Without `look_back`, history is not searched for a
    policy that the base has lost.
    """
    tree = Tree.of(repo, tip.commit)

    def under(files: Snapshot, source: str) -> Base:
        try:
            policy = read_policy(files, cache)
        except InputError as error:
            if source != THIS_CHANGE:
                error.finding = error.finding._replace(message=f"{error.finding.message} (the policy on {source})")
            raise
        return Base(branch, tip.name, tip.commit, tree, policy, files, source, policy_fingerprint(files, policy))

    if has_policy(tree):
        return under(tree, tip.name)
    last = last_with_policy(repo, tip.commit) if look_back else None
    if last:
        return under(Tree.of(repo, last), last[:12])._replace(lost_policy=True)
    own = None if past else branch_tip(repo, branch)
    if own and has_policy(Tree.of(repo, own.commit)):
        return under(Tree.of(repo, own.commit), own.name)
    if has_policy(snapshot):
        return under(snapshot, THIS_CHANGE)
    return Base(branch, tip.name, tip.commit, tree, Policy(base=branch), tree, DEFAULTS, None)


def last_with_policy(repo: Repository, tip: Oid | None) -> Oid | None:
    """The newest commit of a branch's own line that has a policy."""
    while tip and not has_policy(Tree.of(repo, tip)):
        removal = last_commit(repo, tip, CONFIG_PATH, "--first-parent")
        tip = next(iter(parents(repo, removal)), None) if removal else None
    return tip


def policy_fingerprint(files: Snapshot, policy: Policy) -> str:
    """Equal for two snapshots that have the same policy: `.gitloop/`, `cyclesDir`, and a CODEOWNERS that is read."""
    parts = [str(files.fingerprint(folder)) for folder in dict.fromkeys((POLICY_DIR, policy.cycles_dir))]
    if policy.codeowners is not CodeOwnersStyle.UNREAD:
        with contextlib.suppress(InputError):  # a policy that does not load is refused for that
            if file := find_code_owners(files, policy.codeowners):
                parts += [file.path, files.repo.hash(file.data)]
    return " ".join(parts)


def has_policy(files: Snapshot) -> bool:
    return files.read(CONFIG_PATH, DATA_BYTES) is not None


def read_policy(files: Snapshot, cache: Cache) -> Policy:
    data = files.read(CONFIG_PATH, DATA_BYTES) or b""
    key = ("policy", files.repo.hash(data))
    if (cached := cache.get(*key)) is not None:
        policy = Policy.from_plain(cached)
    else:
        from gitloop.trust.config import parse_policy

        policy = parse_policy(data)
        cache.put(policy, *key)
    if policy.codeowners is CodeOwnersStyle.UNREAD:
        return policy
    return _with_code_owners(policy, files, cache, key)


def find_code_owners(files: Snapshot, style: CodeOwnersStyle) -> CodeOwnersFile | None:
    for path in CODEOWNERS_PLACES.get(style, CODEOWNERS_PATHS):
        if (data := files.read(path, DATA_BYTES)) is not None:
            return CodeOwnersFile(path, data)
    return None


def _with_code_owners(policy: Policy, files: Snapshot, cache: Cache, settings_key: tuple[str, ...]) -> Policy:
    file = find_code_owners(files, policy.codeowners)
    if file is None:
        return policy
    key = (*settings_key, file.path, files.repo.hash(file.data))
    if (cached := cache.get(*key)) is not None:
        return Policy.from_plain(cached)
    from gitloop.trust.code_owners import sections_of

    policy = policy._replace(codeowners_path=file.path, codeowners_sections=sections_of(file, policy))
    cache.put(policy, *key)
    return policy

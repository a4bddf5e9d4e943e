"""Finds the base, and the policy that it holds."""

from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import GitloopError, InputError, as_command
from gitloop.git import branches
from gitloop.git.branches import Tip
from gitloop.git.changes import is_ancestor, merge_bases, parents
from gitloop.git.repository import Oid, Repository
from gitloop.git.searching import last_commit
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.limits import DATA_BYTES
from gitloop.trust.policy import CONFIG_PATH, POLICY_DIR, Policy

PINNED_BRANCH = "gitloop.base"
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


def find_base(repo: Repository, snapshot: Snapshot, cache: Cache, revision: str | None = None) -> Base:
    """The base is `revision`, else the base branch's upstream, else the local base branch."""
    branch = base_branch(repo, snapshot, cache)
    # A guest in a large repository that has never had gitloop should not wait for a search of its history.
    governed = PINNED_BRANCH in repo.settings or has_policy(snapshot)
    if revision is not None:
        return base_at(repo, branch, named_tip(repo, revision), snapshot, cache, look_back=governed)
    tip = branch_tip(repo, branch)
    if tip is None:
        # Nothing rests on the base in a repository with no commit, or with no policy.
        if governed and repo.commit("HEAD"):
            hint = f"run {_fetch(branches.default_remote(repo), branch)}, or name the base with --base REF"
            if PINNED_BRANCH in repo.settings:
                hint += f"; if the branch was renamed, `git config {PINNED_BRANCH} NEW_NAME`"
            raise GitloopError("missing-base", f"the base branch `{branch}` is not in this clone", hint=hint)
        tip = Tip(branch, None)
    return base_at(repo, branch, tip, snapshot, cache, look_back=governed)


def protected_tips(base: Base) -> dict[str, Tip]:
    """The other protected branches, by name, where the base itself is: on its remote, or else in this repository.

    A stranger's fork can have a branch of such a name too, and anyone may push to a server under `refs/remotes/`.
    """
    repo = base.tree.repo
    if not base.policy.protected.written:
        return {}
    prefix = next((f"{name}/" for name in (*branches.remotes(repo), "origin") if base.name.startswith(f"{name}/")), "")
    return {
        name: tip
        for name, tip, is_fetched in branches.every_branch(repo)
        if name != base.branch and base.protects(name) and is_fetched == bool(prefix) and tip.name == prefix + name
    }


def base_for_head(repo: Repository, base: Base, snapshot: Snapshot, cache: Cache) -> Base:
    """Another protected branch, if that is checked out, or if HEAD has commits of one that the base lacks."""
    if not (base.policy.protected.written and base.commit and (head := repo.commit("HEAD"))):
        return base
    current = repo.branch()
    tips = protected_tips(base) if current != base.branch else {}
    tip = tips.get(current or "") or _cut_from(repo, head, base.commit, list(tips.values()))
    return base_at(repo, base.branch, tip, snapshot, cache) if tip else base


def _cut_from(repo: Repository, head: Oid, base: Oid, others: list[Tip]) -> Tip | None:
    tips = {tip.commit: tip for tip in others if tip.commit}
    # Given several commits, git finds where the first left any of the others.
    forks = merge_bases(repo, head, [base, *tips]) if tips else []
    if len(forks) != 1 or is_ancestor(repo, forks[0], base):
        return None
    return next((tip for commit, tip in tips.items() if is_ancestor(repo, forks[0], commit)), None)


def branch_tip(repo: Repository, branch: str) -> Tip | None:
    """A branch's upstream, else the branch. Until the upstream has a policy, a branch that has one stands for it."""
    # A server's branches are its own, and anyone may push to it under `refs/remotes/`.
    remote = None if repo.bare else branches.upstream(repo, branch)
    if remote and has_policy(Tree.of(repo, remote.commit)):
        return remote
    return branches.local(repo, branch) or remote


def named_tip(repo: Repository, revision: str) -> Tip:
    if len(revision) in (40, 64) and not revision.strip("0"):
        return Tip("the empty tree", None)  # how git and CI services name the tip before a first push
    if commit := branches.resolve(repo, revision):
        return Tip(revision, commit)
    if revision == repo.branch():
        return Tip(revision, None)
    known = [*branches.remotes(repo), "origin"]
    remote = next((name for name in known if revision.startswith(f"{name}/")), known[0])
    branch = revision.removeprefix(f"{remote}/")
    if having := branches.remotes_having(repo, branch):
        hint = f"did you mean `{having[0]}/{branch}`?"
    elif not branches.is_valid_name(repo, branch):
        hint = "check the revision; a shallow clone needs `git fetch --unshallow`"
    else:
        hint = f"check the name, or fetch it: {_fetch(remote, branch)} (`--unshallow` in a shallow clone)"
    raise GitloopError("missing-base", f"`{revision}` is not a commit in this clone", hint=hint)


def _fetch(remote: str, branch: str) -> str:
    """With a refspec, since a clone of one branch would otherwise keep no name for what it fetched."""
    return as_command("git", "fetch", remote, f"{branch}:refs/remotes/{remote}/{branch}")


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
    files: Snapshot
    last = None
    if has_policy(tree):
        files, source = tree, tip.name
    elif look_back and (last := last_with_policy(repo, tip.commit)):
        files, source = Tree.of(repo, last), last[:12]
    elif not past and (own := branch_tip(repo, branch)) and has_policy(files := Tree.of(repo, own.commit)):
        source = own.name
    elif has_policy(snapshot):
        files, source = snapshot, THIS_CHANGE
    else:
        return Base(branch, tip.name, tip.commit, tree, Policy(base=branch), tree, DEFAULTS, None)
    try:
        policy = read_policy(files, cache)
    except InputError as error:
        if source != THIS_CHANGE:
            error.finding = error.finding._replace(message=f"{error.finding.message} (the policy on {source})")
        raise
    fingerprint = policy_fingerprint(files, policy)
    return Base(branch, tip.name, tip.commit, tree, policy, files, source, fingerprint, lost_policy=bool(last))


def last_with_policy(repo: Repository, tip: Oid | None) -> Oid | None:
    """The newest commit of a branch's own line that has a policy."""
    while tip and not has_policy(Tree.of(repo, tip)):
        removal = last_commit(repo, tip, CONFIG_PATH, "--first-parent")
        tip = next(iter(parents(repo, removal)), None) if removal else None
    return tip


def policy_fingerprint(files: Snapshot, policy: Policy) -> str:
    return " ".join(str(files.fingerprint(folder)) for folder in dict.fromkeys((POLICY_DIR, policy.cycles_dir)))


def base_branch(repo: Repository, snapshot: Snapshot, cache: Cache) -> str:
    """The pinned name. A clone with none asks the usual branches' policy before it believes the change."""
    if pinned := repo.settings.get(PINNED_BRANCH):
        return pinned
    usual = [repo.branch() if repo.bare else branches.remote_default(repo), "main", "master"]
    present = [(name, tip) for name in usual if name and (tip := branch_tip(repo, name))]
    for _, tip in present:
        if has_policy(files := Tree.of(repo, tip.commit)):
            return read_policy(files, cache).base
    if has_policy(snapshot):
        last = next(filter(None, (last_with_policy(repo, tip.commit) for _, tip in present)), None)
        return read_policy(Tree.of(repo, last) if last else snapshot, cache).base
    return present[0][0] if present else repo.branch() or "main"


def has_policy(files: Snapshot) -> bool:
    return files.read(CONFIG_PATH, DATA_BYTES) is not None


def read_policy(files: Snapshot, cache: Cache) -> Policy:
    data = files.read(CONFIG_PATH, DATA_BYTES) or b""
    key = ("policy", files.repo.hash(data))
    if (cached := cache.get(*key)) is not None:
        return Policy.from_plain(cached)
    from gitloop.trust.config import parse_policy

    policy = parse_policy(data)
    cache.put(policy, *key)
    return policy

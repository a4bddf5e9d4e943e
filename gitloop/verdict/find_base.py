"""Which branch is the base, and at which commit, for a command that is not told."""

from gitloop.cache import Cache
from gitloop.errors import GitloopError, as_command
from gitloop.git import branches
from gitloop.git.ancestry import is_ancestor, merge_bases
from gitloop.git.branches import Tip
from gitloop.git.changes import diff
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.trust.base import Base, base_at, branch_tip, has_policy, last_with_policy, read_policy
from gitloop.trust.layout import RECORDS, has_closing_record, is_record_path

PINNED_BRANCH = "gitloop.base"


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
    remote = branches.remote_of(base.name, [*branches.remotes(repo), "origin"])
    prefix = f"{remote}/" if remote else ""
    tips = {}
    for name, tip, is_fetched in branches.every_branch(repo):
        is_beside_the_base = is_fetched == bool(prefix) and tip.name == prefix + name
        if is_beside_the_base and name != base.branch and base.protects(name):
            tips[name] = tip
    return tips


def base_for_commit(base: Base, commit: Oid | None, branch: str | None, cache: Cache) -> Base:
    """Another protected branch, if the commit is on that, or has commits of one that the base lacks."""
    if not (base.policy.protected.written and base.commit) or commit is None or branch == base.branch:
        return base
    repo, tips = base.tree.repo, protected_tips(base)
    tip = tips.get(branch or "") or _cut_from(base, commit, list(tips.values()))
    return base_at(repo, base.branch, tip, base.policy_files, cache) if tip else base


def _cut_from(base: Base, head: Oid, others: list[Tip]) -> Tip | None:
    assert base.commit
    repo, tips = base.tree.repo, {tip.commit: tip for tip in others if tip.commit}
    # Given several commits, git finds where the first left any of the others.
    forks = merge_bases(repo, head, [base.commit, *tips]) if tips else []
    if len(forks) != 1:
        return None
    if is_ancestor(repo, forks[0], base.commit):
        return tips[forks[0]] if forks[0] in tips and _decides_a_landed_item_again(base, forks[0], head) else None
    return next((tip for commit, tip in tips.items() if is_ancestor(repo, forks[0], commit)), None)


def _decides_a_landed_item_again(base: Base, fork: Oid, head: Oid) -> bool:
    """Only that tells a backport from work for the base, while a release has no commits of its own."""
    repo, policy = base.tree.repo, base.policy
    added = (path for path, old, _ in diff(Tree.of(repo, fork), Tree.of(repo, head)) if old is None)
    records = [path for path in added if is_record_path(policy, path) and not base.tree.entry(path)]
    return any(has_closing_record(base.tree, path.rpartition(f"/{RECORDS}/")[0]) for path in records)


def named_tip(repo: Repository, revision: str) -> Tip:
    if len(revision) in (40, 64) and not revision.strip("0"):
        return Tip("the empty tree", None)  # how git and CI services name the tip before a first push
    if commit := branches.resolve(repo, revision):
        return Tip(revision, commit)
    if revision == repo.branch():
        return Tip(revision, None)
    known = [*branches.remotes(repo), "origin"]
    remote = branches.remote_of(revision, known) or known[0]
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


def base_branch(repo: Repository, snapshot: Snapshot, cache: Cache) -> str:
    """The pinned name. A clone with none asks the usual branches' policy before it believes the change."""
    if pinned := repo.settings.get(PINNED_BRANCH):
        return pinned
    usual = [repo.branch() if repo.bare else branches.remote_default(repo), "main", "master"]
    tips = {name: branch_tip(repo, name) for name in usual if name}
    present = {name: tip for name, tip in tips.items() if tip}
    for tip in present.values():
        files = Tree.of(repo, tip.commit)
        if has_policy(files):
            return read_policy(files, cache).base
    if not has_policy(snapshot):
        return next(iter(present), None) or repo.branch() or "main"
    for tip in present.values():
        last = last_with_policy(repo, tip.commit)
        if last:
            return read_policy(Tree.of(repo, last), cache).base
    return read_policy(snapshot, cache).base

"""What cannot be renamed safely. All of it is refused before anything is written."""

import os
import shlex

from gitloop.actions.workspace import Workspace
from gitloop.errors import Refusal, as_command
from gitloop.git import ancestry, branches, changes
from gitloop.git.index import conflicts
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.git.sparse import require_on_disk
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.rebasing import is_rebasing
from gitloop.git.writing.worktrees import folder_of, is_being_rebased
from gitloop.trust.layout import CHARTER, RECORDS, STATE, Address, inner_loops
from gitloop.trust.records import Kind
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge


def require_renamable(workspace: Workspace, judge: Judge, item: Item) -> None:
    name, base = item.address.item, judge.base
    if judge.change.landed(item.address):
        raise Refusal("item-landed", f"{name} has landed, and keeps its name", hint="start a new item")
    as_it_is = "finish it under this name, or give it up with `gitloop cleanup` and start another"
    if base.tree.files(item.path(RECORDS)):
        raise _cannot(f"{base.name} has records of {name}, which can never be moved", as_it_is)
    if CHARTER in item.files:
        hint = "let it land under this name, or give the task another id in a new batch"
        raise _cannot(f"{name} is a batch's task, and the signed battle plan names it", hint)
    copies: list[Snapshot] = [judge.snapshot]
    copies += [Tree.of(workspace.repo, tip.commit) for tip in workspace.branch_tips.holding(judge.policy, name)]
    if loops := [loop for copy in copies for loop in inner_loops(copy, judge.policy, name)]:
        raise _cannot(f"{name} has the pull request loop {loops[0].key}, whose records name it too", as_it_is)
    if item.graph.guest:
        raise _cannot(f"{name} is a guest's item, which git does not hold", "start it again under the new name")
    if item.graph.layout:
        raise _cannot(f"{name} has the name of its folder in {item.graph.layout}, and keeps it", as_it_is)
    _require_an_approval_to_ask_for(item)
    for file in item.files:
        require_on_disk(workspace.repo, item.path(file))


def _require_an_approval_to_ask_for(item: Item) -> None:
    """A closing record is dropped. Only an approval at a gate can be given again as it was."""
    name, closing = item.address.item, [record for record in item.trusted if record.closes]
    if any(record.kind is not Kind.APPROVE for record in closing):
        raise _cannot(f"{name} has skipped its last approval, and no rename carries that", "land it under this name")
    if closing and STATE not in item.files:
        hint = "land it under this name; `gitloop start ITEM --loop adhoc` lets you name the next small change"
        raise _cannot(f"{name} is a sign-off, and no rename carries a closing record", hint)


def require_free(workspace: Workspace, judge: Judge, item: Item, new: Address) -> None:
    """In any letter case, since some disks ignore that. An item may take back a name of its own."""
    repo, specs, wanted = workspace.repo, judge.policy.spec_dir, new.item.lower()
    folder = WorkingTree(repo).locate(specs)
    places = {"here": [*judge.snapshot.folders(specs), *os.listdir(folder)]}
    places[f"on {judge.base.name}"] = judge.base.tree.names_in_any_case(specs, [wanted])
    own_names = {record.item for record, _ in item.record_files if record}
    known = list(branches.every_branch(repo))
    for branch in known:
        names = Tree.of(repo, branch.tip.commit).names_in_any_case(specs, [wanted])
        is_own = branch.tip.name == repo.branch() or new.item in own_names
        if not is_own:
            places.setdefault(f"on {branch.tip.name}", names)
    for place, names in places.items():
        if twin := next((name for name in names if name.lower() == wanted), None):
            how = "is taken" if twin == new.item else f"differs only by letter case from `{twin}`"
            raise Refusal("item-exists", f"`{new.item}` {how} {place}", hint="choose another id")
    for branch in known:
        is_own = branch.name == repo.branch() == new.branch or (branch.is_fetched and new.item in own_names)
        if not is_own and f"{branch.name.lower()}/".startswith(f"{new.branch.lower()}/"):
            hint = "choose another id, or delete that branch"
            raise Refusal("branch-exists", f"the branch {branch.tip.name} is already there", hint=hint)


def require_settled_branch(workspace: Workspace, old: Address) -> None:
    """The item's own branch is the one that is checked out, has all that was pushed, and is in no merge or rebase."""
    repo = workspace.repo
    is_merging = len(ancestry.next_parents(repo)) > 1 or bool(conflicts(repo))
    if is_merging or is_rebasing(repo) or is_being_rebased(repo, old.branch):
        raise _cannot("a merge or a rebase is under way", "finish it or abort it, then run this again")
    current = repo.branch()
    if current != old.branch and branches.local(repo, old.branch):
        folder = folder_of(repo, old.branch)
        if folder:
            hint = f"run this there, after `cd {shlex.quote(folder)}`"
            raise _cannot(f"{old.branch} is checked out in {folder}", hint)
        raise _cannot(f"{old.item} has a branch of its own", f"run {as_command('git', 'switch', old.branch)} first")
    pushed, head = branches.upstream(repo, current) if current else None, repo.commit("HEAD")
    if pushed and pushed.commit and head:
        fork = ancestry.merge_base(repo, pushed.commit, [head])
        records, here = f"{old.folder(workspace.policy)}/{RECORDS}/", WorkingTree(repo)
        added = changes.diff(Tree.of(repo, fork), Tree.of(repo, pushed.commit))
        lacking = [one.path for one in added if one.new and one.path.startswith(records)]
        if any(not os.path.lexists(here.locate(path)) for path in lacking):
            raise _cannot(f"{pushed.name} has decisions on {old.item} that this branch lacks", "run `git pull` first")


def _cannot(why: str, hint: str) -> Refusal:
    return Refusal("cannot-rename", why, hint=hint)

"""Signed decisions that ask more of an item, which a change lacks though one of its commits or a branch has them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitloop.errors import Finding, InputError
from gitloop.git import ancestry, searching
from gitloop.git.branches import Tip
from gitloop.git.snapshot import Snapshot, Tree, TreeEntry
from gitloop.limits import RECORD_BYTES
from gitloop.rules.branch_tips import BranchTips
from gitloop.rules.commit import restoring
from gitloop.rules.renamed import carried_away, renamed_elsewhere
from gitloop.trust.base import Base
from gitloop.trust.layout import RECORDS, Address, owner_of
from gitloop.trust.records import Kind, Record
from gitloop.trust.renames import is_on_base
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.record_data import Selection


class LeftBehind(NamedTuple):
    record: Record
    address: Address
    path: str
    """Where its holder has it."""
    holder: Tip
    in_change: bool
    """Held by the change's own commits or files, and not only by a branch."""

    def files(self, change: Snapshot) -> dict[str, bytes]:
        """By their names in the item's folder, the signature first. `change` has them if no commit does."""
        source = Tree.of(change.repo, self.holder.commit) if self.holder.commit else change
        found = {suffix: source.read(self.path + suffix, RECORD_BYTES) for suffix in (".sig", "")}
        return {self.record.file_name + suffix: data for suffix, data in found.items() if data is not None}


def left_behind(judge: Judge, tips: BranchTips, addresses: Sequence[Address]) -> list[LeftBehind]:
    """From the change's commits, those of any item; from branches, those of `addresses`.

    An item answers for what was decided under its former names too.
    """
    commits = _commits_with_other_records(judge)
    former = _former_addresses(judge, addresses)
    given_up = {old for olds in former.values() for old in olds if not judge.change.exists(old)}
    itself = Tip("this change", None)
    found, asked_for = [], set(addresses)
    for address in dict.fromkeys([*commits, *addresses, *former]):
        if address in given_up:
            continue
        names = [address, *former.get(address, ())]
        own = [(name, holder) for name in names for holder in commits.get(name, ())]
        elsewhere = []
        if address in asked_for:
            own += [(name, itself) for name in names]
            elsewhere = [(name, holder) for name in names for holder in tips.holding(judge.policy, name.item)]
        item, in_change = judge.item(address), {holder for _, holder in own}
        for record, path, holder in _missing_records(judge, item, [*own, *elsewhere]):
            if not _asks_for_more(judge.base, item, record):
                continue
            if record.objects or record.id not in carried_away(judge, tips, item):
                found.append(LeftBehind(record, address, path, holder, holder in in_change))
    return found


def _former_addresses(judge: Judge, addresses: Sequence[Address]) -> dict[Address, list[Address]]:
    """Of those items, and of any other that one of the change's commits renamed. One that has none is left out."""
    renames = [delta.path for _, delta in judge.change.renames_in_history]
    renamed = [Address(name) for name in map(judge.policy.item_of, renames) if name]
    names = {address: judge.item(address).former_names for address in dict.fromkeys([*addresses, *renamed])}
    return {address: list(map(Address, olds)) for address, olds in names.items() if olds}


def is_binding(item: Item, decision: LeftBehind) -> bool:
    """A rejection on another loop, on some other branch, is of an earlier item that had the same id."""
    return decision.in_change or decision.record.kind is not Kind.REJECT or decision.record.loop == _loop(item)


def _commits_with_other_records(judge: Judge) -> dict[Address, list[Tip]]:
    """Every version of a record is looked at, as a merge can put a spoilt copy ahead of the real one."""
    tree = judge.snapshot.code()
    holders: dict[Address, dict[Tip, None]] = {}
    for commit, (path, _, held) in judge.change.item_history:
        owner = owner_of(judge.policy, path)
        if held and owner and owner[1].startswith(f"{RECORDS}/") and held != tree.entry(path):
            holders.setdefault(owner[0], {})[Tip(commit[:12], commit)] = None
    return {address: list(commits) for address, commits in holders.items()}


def _missing_records(
    judge: Judge, item: Item, places: Sequence[tuple[Address, Tip]]
) -> Iterator[tuple[Record, str, Tip]]:
    """Those that verify, in whatever file, and are not among the item's own. A place is a folder, and its holder."""
    here = judge.snapshot.code()
    known = {record.id for record in item.trusted}
    seen = {_files(here, f"{item.folder}/{record.file_name}") for record in item.trusted}
    for address, holder in places:
        tree = Tree.of(here.repo, holder.commit) if holder.commit else here
        folder = f"{address.folder(judge.policy)}/{RECORDS}"
        for path in (f"{folder}/{name}" for name in sorted(tree.files(folder)) if not name.endswith(".sig")):
            files = _files(tree, path)
            if files in seen:
                continue
            seen.add(files)
            record = _under_any_name(judge, item, tree, path)
            if record and record.id not in known:
                known.add(record.id)
                yield record, path, holder


def _under_any_name(judge: Judge, item: Item, tree: Tree, path: str) -> Record | None:
    """The record in a file, if it was signed for the item, or under a former name and a rename could carry it."""
    record, problem = judge.verifier.examine(tree, item.address, path)
    if record and record.item in item.former_names and not (record.closes or is_on_base(judge.base, record)):
        record, problem = judge.verifier.examine(tree, Address(record.item), path)
    return None if problem else record


def _files(tree: Tree, path: str) -> tuple[TreeEntry | None, TreeEntry | None]:
    return tree.entry(path), tree.entry(f"{path}.sig")


def _asks_for_more(base: Base, item: Item, record: Record) -> bool:
    if record.kind is Kind.REJECT:
        return True  # even one that has been answered, so that whoever signs next is shown it
    loop = _loop(item)
    if not item.trusted or loop is None or any(record.id in other.supersedes for other in item.trusted):
        return False
    if record.kind is Kind.START:
        return record.loop != loop and record.time > min(other.time for other in item.trusted)
    if record.loop != loop:
        return False
    if record.kind is Kind.SELECT:
        return any(node in item.skips for node in Selection.of(record).walk)
    if record.kind is Kind.APPROVE:
        replaced = [other for other in item.records if other.kind is Kind.APPROVE and other.id in record.supersedes]
        return any(other.binding != record.binding and not _on_another_base(base, other, record) for other in replaced)
    return record.objects or record.kind is Kind.RENAME  # without it, no one would look under the former name


def _on_another_base(base: Base, earlier: Record, later: Record) -> bool:
    """An approval of the same work on another branch's files, as of a backport, takes nothing back.

    One that was given after merging this base starts from files that this base came to have later.
    """
    starts = {step.path: step.old for step in earlier.steps}
    moved = [step for step in later.steps if starts.get(step.path, step.old) != step.old]
    return any(not _came_after(base, step.path, step.old, starts[step.path]) for step in moved)


def _came_after(base: Base, path: str, version: TreeEntry | None, other: TreeEntry | None) -> bool:
    """Whether the base came to have one version of a file later than another."""
    now, repo = base.tree.entry(path), base.tree.repo
    if now in (version, other) or not (version and other and base.commit):
        return now != other
    ends = searching.commits_with_blob(repo, [base.commit], path, version.oid, "-1", "--first-parent")
    if not ends:
        return False
    other_ends = searching.commits_with_blob(repo, [base.commit], path, other.oid, "-1", "--first-parent")
    return not other_ends or ancestry.is_ancestor(repo, other_ends[0], ends[0])


def _loop(item: Item) -> str | None:
    """None for an item that cannot be read, which is refused for that."""
    try:
        return item.graph.name
    except InputError:
        return None


_NOUNS = {"reject": "rejection", "approve": "later approval", "select": "selection", "start": "choice of loop"}


def left_behind_findings(judge: Judge, tips: BranchTips, landed_at: int | None) -> tuple[list[Finding], list[Finding]]:
    """What refuses, and what is only reported because it was decided after the landing."""
    findings, notices = [], []
    for decision in left_behind(judge, tips, judge.change.in_flight):
        if not is_binding(judge.item(decision.address), decision):
            continue
        record, holder = decision.record, decision.holder
        what = f"{record.signer}'s {_NOUNS.get(record.kind, 'decision')} at {record.node} of {record.item}"
        if _is_late(record, landed_at) and not decision.in_change:
            message = f"{holder.name} holds {what}, which is dated after the commit that landed it"
            notices.append(Finding("decision-late", message, decision.path))
            continue
        message = f"{what} is held by {holder.name}, and would not land with the change"
        if holder.commit is None and record.item == decision.address.key:
            message = f"{what} is not under its own name, {record.file_name}"
        said, hint = f"{message}\n{record.comment}".strip(), _bringing_back(judge, decision)
        if record.kind is Kind.REJECT:
            findings.append(Finding("rejection-dropped", said, decision.path, hint=hint))
        else:
            findings.append(Finding("decision-dropped", said, decision.path, hint=hint))
    for address in judge.change.in_flight:
        renamed = renamed_elsewhere(judge, tips, judge.item(address))
        if renamed is None:
            continue
        if _is_late(renamed.record, landed_at) and not renamed.in_change:
            message = f"{renamed.finding.message}; that is dated after the commit that landed it"
            notices.append(Finding("decision-late", message, renamed.item.folder))
        else:
            findings.append(renamed.finding)
    return findings, notices


def _is_late(record: Record, landed_at: int | None) -> bool:
    return landed_at is not None and record.seconds > landed_at


def _bringing_back(judge: Judge, decision: LeftBehind) -> str:
    record, address, path, holder, _ = decision
    if record.item != address.key and not record.objects:
        return f"a person runs `gitloop rename {record.item} {address.item}` again, which carries it"
    if holder.commit and path == f"{address.folder(judge.policy)}/{record.file_name}":
        signature = [f"{path}.sig"] if Tree.of(judge.change.repo, holder.commit).entry(f"{path}.sig") else []
        return f"put it back with {restoring(holder.commit, [path, *signature])}, and answer it"
    return f"a person runs `gitloop approve {address.arguments}`, which puts it back and shows it"

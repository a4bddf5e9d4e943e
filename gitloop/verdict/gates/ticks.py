"""The gate that a ticked task's files are there. No verb is read: a file that neither side has was to be created."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git.changes import all_paths
from gitloop.git.working_tree import WorkingTree
from gitloop.limits import ARTIFACT_BYTES
from gitloop.markdown.document import parse_markdown
from gitloop.markdown.named_paths import Mention, PathKind, named_paths
from gitloop.markdown.path_resolver import PathResolver
from gitloop.markdown.prose import words
from gitloop.markdown.tasks import tasks_of
from gitloop.trust.change import Change
from gitloop.trust.policy import is_inside
from gitloop.verdict.gates.approval import closing_approvals
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item

_DATA_SUFFIXES = (
    *(".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".html"),
    *(".md", ".txt", ".csv", ".tsv", ".log", ".lock", ".db", ".sqlite", ".pdf", ".png", ".jpg", ".zip", ".pid"),
)
_STRUCK_OUT = re.compile(r"~~[^~]++~~")


class AbsentFile(NamedTuple):
    path: str
    document: str
    line: int
    is_certain: bool = True
    """False if the task may be true all the same. It is then only shown to the approver."""


def ticked_files_exist(context: GateContext, change: Change) -> HookResult:
    item = context.item
    names = item.present(*context.node.judged_by(context.params))
    if _is_decided(context):
        return HookResult.ok()
    hint = "write the file and stage it; or, if the work went another way, correct the task"
    return HookResult.of(
        Finding("ticked-file-absent", f"this task is ticked, but there is no {one.path}", one.document, one.line, hint)
        for one in absent_files(change, item, names)
        if one.is_certain
    )


def _is_decided(context: GateContext) -> bool:
    """The gate reads prose, so it does not overrule a person's last word, and no landing's verdict rests on it."""
    return context.item.graph.closing_gate in context.item.skips or bool(closing_approvals(context))


def absent_files(change: Change, item: Item, documents: Sequence[str]) -> list[AbsentFile]:
    """Each once. A file of the same name that the change has in another folder will do, and so will an ignored one."""
    tip, untracked = change.snapshot.code(), change.snapshot.untracked()
    changed = [*(delta.path for delta in change.deltas()), *untracked]
    changed_names = {path.rpartition("/")[2] for path in changed}
    absent: dict[str, AbsentFile] = {}
    for name in documents:
        named = _files_of_ticked_tasks(change, item, name)
        doubtful = [
            one for one in named if one.path.rpartition("/")[2] not in changed_names and not tip.entry(one.path)
        ]
        if not doubtful:
            continue
        resolver = PathResolver([*all_paths(tip), *all_paths(change.base.tree), *changed], item.path(name))
        for one in doubtful:
            if not resolver.existing(one.path):
                is_certain = one.is_certain and not _may_be_made_at_run_time(one.path, resolver)
                place = resolver.placed(one.path)
                if place not in absent or (is_certain and not absent[place].is_certain):
                    absent[place] = one._replace(is_certain=is_certain)
    ignored = set() if change.repo.bare else WorkingTree(change.repo).ignored(absent)
    return [one for path, one in absent.items() if path not in ignored]


def _may_be_made_at_run_time(path: str, resolver: PathResolver) -> bool:
    """A file of data in no folder that the repository has, such as `config.json`, `.env` or `out/report.csv`."""
    name, top = path.rpartition("/")[2], path.partition("/")[0]
    is_data = name.startswith(".") or name.lower().endswith(_DATA_SUFFIXES)
    return is_data and not ("/" in path and resolver.existing(f"{top}/"))


def _files_of_ticked_tasks(change: Change, item: Item, name: str) -> Iterator[AbsentFile]:
    ticked_before = _ticked_on_the_base(change, item, name)
    for task in tasks_of(item.document(name)):
        for named in named_paths(_STRUCK_OUT.sub("", task.text)) if task.done else ():
            if named.kind is PathKind.FILE and named.mention is Mention.PLAIN and is_inside(named.path):
                yield AbsentFile(named.path, item.path(name), task.line, words(task.text) not in ticked_before)


def _ticked_on_the_base(change: Change, item: Item, name: str) -> set[str]:
    """Their files may have been renamed since. Only a layout's count, since nothing there lands unsigned."""
    if not item.is_the_tools(name):
        return set()
    path = f"{item.address.layout_folder(item.policy)}/{name}"
    earlier = parse_markdown(change.fork.read(path, ARTIFACT_BYTES) or b"", path)
    return {words(task.text) for task in tasks_of(earlier) if task.done}

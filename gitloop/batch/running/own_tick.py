"""A task's tick in its plan is left out of its change.

Ticks on adjacent lines would conflict, and `--afk` lands only the listed files. gitloop needs no tick: it knows a
plan's landed tasks by their charters.
"""

from gitloop.actions.workspace import Workspace
from gitloop.batch.sources.plan_files.entries import find_entries
from gitloop.batch.sources.plan_files.slices import parse_plan
from gitloop.errors import InputError
from gitloop.git.snapshot import Tree
from gitloop.git.working_tree import WorkingTree
from gitloop.limits import ARTIFACT_BYTES
from gitloop.markdown.boxes import BOX
from gitloop.markdown.document import parse_markdown
from gitloop.markdown.path_resolver import PathResolver


def drop_own_tick(workspace: Workspace, plan: str, slug: str) -> bool:
    """Puts the plan back, if nothing in it has changed but the marks in the boxes of the task `slug`."""
    head = workspace.repo.commit("HEAD")
    try:
        old = Tree.of(workspace.repo, head).read(plan, ARTIFACT_BYTES)
        new = WorkingTree(workspace.repo).read_stored(plan, ARTIFACT_BYTES)
        if not (head and old and new and _differs_only_in_own_boxes(old, new, plan, slug)):
            return False
    except InputError:
        return False  # it is no plan in Markdown, or no longer one, so the edit is judged like any other
    workspace.restore(head, [plan])
    return True


def _differs_only_in_own_boxes(old: bytes, new: bytes, plan: str, slug: str) -> bool:
    before, after = parse_markdown(old, plan), parse_markdown(new, plan)
    if len(before.lines) != len(after.lines):
        return False
    keys = {piece.key for piece in parse_plan(old, plan, PathResolver([], "")).slices if piece.slug == slug}
    own_lines = {block.line for entry in find_entries(before)[1] if entry.key in keys for block in entry.blocks}
    own_boxes = own_lines & {box.line for box in before.boxes}
    for number, (was, now) in enumerate(zip(before.lines, after.lines, strict=True), start=1):
        is_a_tick = number in own_boxes and BOX.sub("[]", was, count=1) == BOX.sub("[]", now, count=1)
        if was != now and not is_a_tick:
            return False
    return True

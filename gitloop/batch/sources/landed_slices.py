"""Which of a plan's tasks have landed. A task's prompt carries a mark, and lands with its charter, for every clone."""

import re
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from posixpath import basename, dirname

from gitloop.actions.workspace import Workspace
from gitloop.batch.sources.plan_files.slices import Slice
from gitloop.git.searching import files_holding
from gitloop.limits import DATA_BYTES
from gitloop.trust.layout import CHARTER, has_closing_record


def mark(path: str, piece: Slice) -> str:
    return f"<!-- {_of_plan(path)}{_digest(piece.title)}:{_digest(piece.key)} -->"


def landed_slices(workspace: Workspace, path: str, slices: Sequence[Slice]) -> dict[str, str]:
    """The item that each landed as, by its key.

    A task is known by its title, so a plan may be numbered anew. Where several have one title, its key counts too.
    """
    tree, of_plan = workspace.base.tree, _of_plan(path)
    items: dict[tuple[str, str], str] = {}
    for charter in files_holding(tree, workspace.policy.spec_dir, of_plan):
        if basename(charter) == CHARTER and has_closing_record(tree, dirname(charter)):
            text = (tree.read(charter, DATA_BYTES) or b"").decode(errors="replace")
            for title, key in re.findall(rf"{of_plan}(\w+):(\w+)", text):
                items[title, key] = items[title, ""] = basename(dirname(charter))
    titles = Counter(_digest(piece.title) for piece in slices)
    landed = {}
    for piece in slices:
        title = _digest(piece.title)
        item = items.get((title, _digest(piece.key) if titles[title] > 1 else ""))
        if item:
            landed[piece.key] = item
    return landed


def _of_plan(path: str) -> str:
    return f"gitloop-plan:{_digest(path)}:"


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]

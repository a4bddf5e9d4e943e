"""A review that asks for changes. `run` sends the work back, and never asks twice about the same code."""

import re
from hashlib import sha256
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.formats.text import decode
from gitloop.limits import ARTIFACT_BYTES
from gitloop.loops.model import IMPLEMENTATION, PASSED, Node
from gitloop.trust.change import Change
from gitloop.verdict.gates.receipts import dump_receipt, read_receipt
from gitloop.verdict.item import Item
from gitloop.verdict.pointer import FORCED
from gitloop.verdict.result import Transition

CHANGES_REQUESTED = "changes-requested"
_ASKS_FOR_CHANGES = re.compile(r"(?i)changes?[ _-](requested|required|needed)|(request|needs)[ _-]changes|fail(ed)?")


class Critique(NamedTuple):
    """A review that asks for changes."""

    node: str
    path: str
    text: str
    digest: str


class Reviewed(NamedTuple):
    """A node's receipt: digests of the code that was last sent back, and of the review that asked for that."""

    code: str = ""
    review: str = ""

    def receipt(self) -> bytes:
        return dump_receipt(self._asdict())


def critique_of(change: Change, item: Item, node: Node) -> Critique | None:
    """While the code is as the critic sent it back, an edit of the verdict takes nothing back."""
    for name in item.present(*node.verdict_documents):
        try:
            verdict = item.document(name).value("verdict")
        except InputError:
            continue  # its gate says why
        asks = verdict is not None and verdict.is_text and _ASKS_FOR_CHANGES.fullmatch(verdict.text().strip())
        if asks or (is_due_again(item, node) and has_sent_back(change, item, node.id)):
            path = item.path(name)
            return Critique(node.id, path, decode(item.read(name), path, ARTIFACT_BYTES), item.exact_digest(name))
    return None


def critiques_for(change: Change, item: Item, node: Node) -> list[Critique]:
    """Those that an implementation node has to answer."""
    critics = [other for other in item.graph.nodes.values() if other.verdict_documents and other.id not in item.skips]
    found = (critique_of(change, item, critic) for critic in critics if author_of(item, critic) == node)
    return [critique for critique in found if critique]


def author_of(item: Item, critic: Node) -> Node | None:
    """The node to which a critic sends work back. A cycle takes no feedback from outside, so it cannot be one."""
    before = [*item.graph.nodes.values()][: item.graph.position(critic.id)]
    author = next((node for node in reversed(before) if node.phase == IMPLEMENTATION), None)
    return author if author and not author.cycle and author.id not in item.skips else None


def last_sent_back(item: Item, critic: str) -> Reviewed:
    """A receipt that cannot be read is none, and then any critique counts as one of today's code."""
    try:
        fields = read_receipt(item, critic, *Reviewed._fields)
        return Reviewed(fields["code"].text(), fields["review"].text()) if fields else Reviewed()
    except InputError:
        return Reviewed()


def has_sent_back(change: Change, item: Item, critic: str) -> bool:
    """Whether it was this very code that the critic last sent back."""
    return last_sent_back(item, critic).code == code_digest(change, item)


def code_digest(change: Change, item: Item) -> str:
    """Of the change outside the items' folders. Committing it does not alter that."""
    deltas = [delta for delta in change.deltas(item.new_files) if not item.policy.any_item_of(delta.path)]
    return sha256(ascii([(delta.path, tuple(delta.new or ())) for delta in deltas]).encode()).hexdigest()


def rounds(item: Item) -> int:
    """How often the work was sent back from where it is now, since a person last moved it."""
    if item.state is None:
        return 0
    count = 0
    for move in reversed(item.state.transitions):
        if move.record or move.outcome == FORCED:
            break
        count += _is_a_critics(move) and move.source == item.state.pointer
    return count


def is_due_again(item: Item, node: Node) -> bool:
    """Whether a critic has sent the work back since a review last passed. That review has not seen the new code."""
    if item.state is None or not node.verdict_documents or node.id in item.skips:
        return False
    for move in reversed(item.state.transitions):
        if _is_a_critics(move):
            return True
        if move.source == node.id and move.outcome == PASSED:
            break
    return False


def _is_a_critics(move: Transition) -> bool:
    """A person's rejection has a record."""
    return move.outcome == CHANGES_REQUESTED and not move.record

"""Which reviews the arguments of `review` ask for."""

from collections.abc import Sequence
from typing import NamedTuple

from gitloop.actions.branch_items import BranchItems, Place, branch_items
from gitloop.actions.review.delivery import unpushed
from gitloop.actions.review.inbox import (
    Waiting,
    own_name,
    unlisted_notices,
    waiting_item,
    waiting_items,
    waiting_node,
    waits_for,
)
from gitloop.actions.review.reviews import Review, open_review, open_signoff
from gitloop.actions.signoff import address_for
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError, Refusal, closest
from gitloop.git import branches
from gitloop.trust.layout import Address, branch_item
from gitloop.trust.policy import is_item_id

_FETCH = "`gitloop inbox --fetch` lists what waits"


class Subjects(NamedTuple):
    reviews: list[Review]
    left_out: list[Finding]
    """What waits for this person too, but cannot be reviewed."""
    unpushed: list[Place]
    """Where an earlier review has yet to be pushed. One of `reviews` on the same branch takes it along."""


def whole_inbox(workspace: Workspace) -> Subjects:
    """One item that cannot be opened does not keep a person from the others."""
    found, name = branch_items(workspace), own_name(workspace)
    subjects = Subjects([], unlisted_notices(workspace, name), list(filter(unpushed, found.places)))
    for waiting in waiting_items(found):
        if not waits_for(name, waiting):
            continue
        try:
            _require_reviewable(waiting)
            subjects.reviews.append(open_review(waiting.address, waiting.place))
        except Refusal as refusal:
            subjects.left_out.append(refusal.finding)
    subjects.left_out.extend(found.problems)
    return subjects


def named(workspace: Workspace, words: Sequence[str]) -> Subjects:
    found = branch_items(workspace)
    wanted = dict.fromkeys(pair for word in words for pair in _meant(workspace, found, word))
    places = dict.fromkeys(place for _, place in wanted)
    return Subjects([_open(address, place) for address, place in wanted], [], list(filter(unpushed, places)))


def _open(address: Address | None, place: Place) -> Review:
    if address is None:
        return open_signoff(_signoff_address(place), place)
    waiting = waiting_item(address, place)
    if waiting:
        _require_reviewable(waiting)
    if not (place.branch and place.judge_at_tip.change.exists(address)):
        message = f"{address.key} has no commit on a branch of its own, and a review reads commits"
        raise Refusal("nothing-to-sign", message, hint=f"see `gitloop next {address.arguments}` in its worktree")
    return open_review(address, place)


def _require_reviewable(waiting: Waiting) -> None:
    if not waiting.is_reviewable:
        why = "is not committed on a branch" if waiting.node.verb else "is not a gate that a review answers"
        message = f"what {waiting.address.key} waits for at {waiting.node.id} {why}"
        raise Refusal("not-reviewable", message, hint=f"run `{waiting.command}`")


def _meant(workspace: Workspace, found: BranchItems, word: str) -> list[tuple[Address | None, Place]]:
    """An item's id comes before a branch of that name. None stands for the item that a sign-off would make."""
    copies = [(address, place) for address, place in found.items if address.key == word]
    if len(copies) == 1:
        return [*copies]
    places = [place for _, place in copies] or _places_named(found, word)
    if not places:
        raise _unknown(workspace, found, word)
    if len(places) > 1:
        names = " or ".join(f"`{place.name}`" for place in places)
        raise GitloopError("ambiguous-branch", f"`{word}` is on branches that have parted", hint=f"name {names}")
    [place] = places
    if place in found.unreadable:
        raise Refusal("item-unreadable", f"{place.name} cannot be read", causes=(found.unreadable[place],))
    return [(address, place) for address in _items_of(place)]


def _places_named(found: BranchItems, word: str) -> list[Place]:
    on_branches = [(place, place.branch) for place in found.places if place.branch]
    as_git_does = [
        place
        for place, branch in on_branches
        if (branch.local and branch.name == word) or (branch.fetched and branch.fetched.tip.name == word)
    ]
    return as_git_does or [place for place, branch in on_branches if branch.name == word]


def _items_of(place: Place) -> Sequence[Address | None]:
    """Those that wait; else those that are unfinished; else what no item covers, or the items that are complete."""
    judge = place.judge_at_tip
    items = place.addresses(judge)
    verdicts = list(map(judge.verdict, items))
    waiting = [verdict.address for verdict in verdicts if waiting_node(judge, verdict)]
    unfinished = [verdict.address for verdict in verdicts if not (verdict.complete or verdict.archived)]
    if waiting or unfinished:
        return waiting or unfinished
    return [None] if judge.closings.uncovered() or not items else items


def _signoff_address(place: Place) -> Address:
    """Two people who review the same commit make the same item, and so count towards one quorum."""
    assert place.branch
    name = branch_item(place.here.policy, place.branch.name)
    if name and not place.judge_at_tip.change.landed(Address(name)):
        return Address(name)
    return address_for(place.branch.name, place.branch.commit[:6])


def _unknown(workspace: Workspace, found: BranchItems, word: str) -> GitloopError:
    repo = workspace.repo
    if is_item_id(word) and workspace.judge().change.landed(Address(word)):
        return Refusal("item-landed", f"{word} has landed, and covers nothing more", hint=_FETCH)
    if any(word in (branch.name, branch.tip.name) for branch in branches.every_branch(repo)):
        message = f"{word} is protected, or has nothing that {workspace.base.name} lacks"
        return Refusal("nothing-to-sign", message, hint=_FETCH)
    meant = closest(word, [*(address.key for address, _ in found.items), *(place.name for place in found.places)])
    hint = f"did you mean `{meant}`? Otherwise {_FETCH}" if meant else _FETCH
    return GitloopError("unknown-item", f"this clone has no item in flight and no branch named `{word}`", hint=hint)

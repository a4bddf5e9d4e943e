"""`signoff` in the policy: how much, and what, may land on the ad-hoc loop."""

from collections.abc import Callable, Mapping, Sequence

from gitloop.errors import Finding, as_command
from gitloop.git import changes
from gitloop.git.changes import Delta
from gitloop.git.line_counts import Edit, changed_lines
from gitloop.trust.change import Change
from gitloop.trust.layout import STATE, Address
from gitloop.trust.path_rules import SignoffBounds
from gitloop.trust.policy import ADHOC_LOOP, CONFIG_PATH, DEFAULT_LOOP
from gitloop.trust.steps import Step
from gitloop.verdict.closings import Closings
from gitloop.verdict.item import Item


def beyond_one_signoff(change: Change, item: Item, steps: Sequence[Step], *, by_robot: bool = False) -> list[Finding]:
    """Why these edits are more than an ad-hoc item may be approved with."""
    if not item.is_bounded_signoff:
        return []
    # What a revert deletes of a landed item, the sign-off puts back.
    steps = [step for step in steps if step.new or not item.policy.item_of(step.path)]
    of_robots = set(steps) if by_robot else _bound_by_robots(item)
    counted = [Delta(step.path, step.old, step.new) for step in steps if step not in of_robots]
    return [*_excluded(item, {step.path for step in steps}), *_too_many_lines(change, [item], counted)]


def beyond_signoffs(
    change: Change, closings: Closings, loops: Mapping[Address, str], item_at: Callable[[Address], Item]
) -> list[Finding]:
    """The same for a change's closed items, whose `loops` are given.

    Lines are counted on what lands. A squash may have dropped the files between two sign-offs, so they share a limit,
    and a file that a full item or a robot has changed too is left out.
    """
    if change.policy.signoff == SignoffBounds():
        return []
    findings, signoffs = [], []
    bounded: set[Step] = set()
    unbounded: set[Step] = set()
    for address, loop in loops.items():
        steps = {step for record in closings.counted(address) for step in record.steps}
        if loop != ADHOC_LOOP:
            unbounded |= steps
            continue
        item = item_at(address)
        findings += _excluded(item, {step.path for step in steps})
        of_robots = _bound_by_robots(item)
        unbounded |= steps & of_robots
        if own := steps - of_robots:
            bounded |= own
            signoffs.append(item)
    paths = {step.path for step in bounded} - {step.path for step in unbounded}
    return [*findings, *_too_many_lines(change, signoffs, [one for one in change.deltas() if one.path in paths])]


def _bound_by_robots(item: Item) -> set[Step]:
    """A robot is bounded by its paths, and a lock file's update is long."""
    return {step for record in item.trusted if item.policy.is_robot(record.signer) for step in record.steps}


def _excluded(item: Item, paths: set[str]) -> list[Finding]:
    said = f"may not land by a sign-off (`signoff.exclude` in {CONFIG_PATH})"
    excluded = sorted(filter(item.policy.signoff.exclude.match, paths))
    return [Finding("signoff-excluded", f"{path} {said}", path, hint=_how_to_go_on(item)) for path in excluded]


def _too_many_lines(change: Change, items: Sequence[Item], deltas: Sequence[Delta]) -> list[Finding]:
    most = change.policy.signoff.max_lines
    if most is None or not deltas:
        return []
    tip = change.snapshot.code()
    lines = changed_lines(tip.repo, _with_renames_joined(deltas, changes.renames(tip.repo, change.fork.oid, tip.oid)))
    if lines <= most * len(items):
        return []
    what = "this change has" if len(items) == 1 else f"{len(items)} sign-offs have"
    message = f"{what} {lines:,} changed lines, and a sign-off may have {most:,} (`signoff.maxLines` in {CONFIG_PATH})"
    return [Finding("signoff-too-large", message, hint=_how_to_go_on(items[-1]))]


def _with_renames_joined(deltas: Sequence[Delta], renames: dict[str, str]) -> list[Edit]:
    edits: dict[str, Edit] = {delta.path: (delta.old, delta.new) for delta in deltas}
    for old, new in renames.items():
        if old in edits and new in edits and edits[old][1] is None and edits[new][0] is None:
            edits[new] = (edits.pop(old)[0], edits[new][1])
    return list(edits.values())


def _how_to_go_on(item: Item) -> str:
    """An item that exists changes its loop in place, since a rejection of it has to land."""
    default = item.catalog.default_loop
    loop = ("--loop", DEFAULT_LOOP if default == ADHOC_LOOP else default)
    if not item.files:
        steps = as_command("gitloop", "start", "ITEM", *(loop if default == ADHOC_LOOP else ()))
    else:
        steps = f"a person runs {as_command('gitloop', 'start', item.address.item, *loop)}"
        if STATE in item.files:
            steps = f"{as_command('git', 'rm', '-f', f':/{item.path(STATE)}')}, then {steps}"
    return f"carry it into a full item: {steps}. Your edits stay; commit them when `gitloop next` asks for the code"

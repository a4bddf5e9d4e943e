"""On what ground each path of a stretch landed.

This decides nothing anew. A path that a finding names broke the rule, and so did one that the rule's own judge
cannot account for.
"""

import contextlib
from collections import defaultdict
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.git.changes import Delta
from gitloop.rules.evidence.items import LandedItem, Standing, landed_item
from gitloop.rules.ruling import Ruling
from gitloop.trust.layout import Address, owner_of
from gitloop.trust.set_up import beyond_set_up
from gitloop.trust.signed_change import closing_items
from gitloop.trust.steps import Step, unreplaced
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict


class Ground(NamedTuple):
    """One reason why a path is as it is. `steps` are the edits that it accounts for."""

    standing: Standing
    item: LandedItem | None = None
    steps: tuple[Step, ...] = ()


class Grounds:
    """Of one judge's change. `ruling` is on the whole stretch."""

    def __init__(self, judge: Judge, ruling: Ruling) -> None:
        self._judge, self._findings = judge, ruling.findings
        self._named = {finding.path for finding in ruling.findings}
        self._uncovered = set(judge.closings.uncovered())
        self._set_up = self._uncovered.difference(beyond_set_up(judge.change, [*self._uncovered]))
        self._items: dict[Address, LandedItem] = {}
        for address in judge.change.in_flight:
            with contextlib.suppress(InputError):  # an item that cannot be read accounts for nothing
                self._items[address] = landed_item(judge, address)
        verdicts = {verdict.address: verdict for verdict in ruling.items if not verdict.landed}
        self.closed: dict[Address, Ground] = {}
        """The items whose last gate was passed or skipped."""
        for address, item in self._items.items():
            if item.standing:
                is_at_fault = self._is_at_fault(verdicts[address])
                self.closed[address] = Ground(Standing.BREACH if is_at_fault else item.standing, item)
        self._bound = self._bound_steps()

    def of(self, delta: Delta) -> list[Ground]:
        path, unsigned = delta.path, self._judge.closings.unsigned
        whole = (Step(*delta),)
        if path in self._named:
            binding = (self.closed[address] for address in self._bound.get(path, ()))
            found = [ground for ground in binding if ground.standing is Standing.BREACH]
        elif path in self._set_up:
            found = [Ground(Standing.SET_UP)]
        elif path in self._uncovered:
            skipping = [ground for ground in self.closed.values() if ground.item and ground.item.skipped_approval]
            found = skipping if unsigned.allows_under_a_skip(path) else []
        elif path in self._bound:
            return self._binding(path)
        elif owner := owner_of(self._judge.policy, path):
            found = self._in_a_folder(owner[0], delta)
        elif unsigned.allows(delta):
            found = [Ground(Standing.EXEMPT)]
        else:
            return self._under_an_earlier_name() or [Ground(Standing.BREACH, steps=whole)]
        return [ground._replace(steps=whole) for ground in found or [Ground(Standing.BREACH)]]

    def _in_a_folder(self, address: Address, delta: Delta) -> list[Ground]:
        """A draft may land unsigned, so the rule vouches for none. Other documents are bound by their digests."""
        is_draft = self._judge.closings.unsigned.allows(delta)
        if address in self.closed:
            ground = self.closed[address]
            return [ground._replace(standing=Standing.DRAFT) if is_draft else ground]
        has_false_approval = bool(self._findings) and address in closing_items(self._judge.change)
        return [Ground(Standing.DRAFT, self._items.get(address))] if is_draft and not has_false_approval else []

    def _binding(self, path: str) -> list[Ground]:
        """An edit that a later approval replaced accounts for nothing."""
        in_force = unreplaced([step for steps in self._bound[path].values() for step in steps])
        own = {address: [step for step in steps if step in in_force] for address, steps in self._bound[path].items()}
        return [self.closed[address]._replace(steps=tuple(steps)) for address, steps in own.items() if steps]

    def _under_an_earlier_name(self) -> list[Ground]:
        """The base can rename a file after an edit of it was approved."""
        before, after = self._judge.change.fork, self._judge.snapshot.code()
        gone = (path for path in self._bound if not (before.entry(path) or after.entry(path)))
        return [ground for path in gone for ground in self._binding(path)]

    def _bound_steps(self) -> dict[str, dict[Address, list[Step]]]:
        bound: dict[str, dict[Address, list[Step]]] = defaultdict(lambda: defaultdict(list))
        for address in self.closed:
            for step in dict.fromkeys(step for one in self._judge.closings.counted(address) for step in one.steps):
                bound[step.path][address].append(step)
        return bound

    def _is_at_fault(self, verdict: ItemVerdict) -> bool:
        """An unapproved path leaves the item beside it incomplete. That takes nothing from what its approval bound."""
        own = [one for one in self._findings if f"{one.path}/".startswith(f"{verdict.folder}/")]
        if verdict.complete:
            return bool(own)
        bound = {step.path for record in self._judge.closings.counted(verdict.address) for step in record.steps}
        if bound and bound <= self._uncovered:
            return True
        causes = [*verdict.findings, *(one for node in verdict.nodes if not node.met for one in node.findings)]
        only_follows = all(one.rule == "stale-approval" and one.path in self._uncovered for one in causes)
        others = [one for one in own if one.rule != "incomplete-item" and one.path not in self._uncovered]
        return bool(others) or not (causes and only_follows)

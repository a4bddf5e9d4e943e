"""The one way to a verdict, for hooks, CI and the CLI alike.

A cached verdict must cost no more than this module, so whatever parses or verifies is imported on a miss.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError
from gitloop.git.repository import Repository
from gitloop.trust.change import Change
from gitloop.trust.layout import ITEM_ID_HINT, STATE, Address, claimed_loop, closing_record
from gitloop.trust.policy import is_item_id
from gitloop.verdict.result import COMPLETED, ItemVerdict
from gitloop.verdict.verdict_cache import VerdictCache

if TYPE_CHECKING:
    from gitloop.loops.catalog import Catalog
    from gitloop.trust.verification import Verifier
    from gitloop.verdict.closings import Closings
    from gitloop.verdict.item import Item

_ITEMS_HELD = 16


class JudgeOptions(NamedTuple):
    tests_run: bool = False
    """The caller runs the tests itself, so receipts are ignored."""
    runs_team_code: bool = True
    own_key: bool = True
    """A guest's records are believed on the user's own key. Without it, the verdict is the same whoever asks."""
    moment: int | None = None
    """When keys must have been valid, if not now."""


_USUAL = JudgeOptions()


class Judge:
    """Verdicts on one change, under its base's policy. `catalog` gives one that several judges share."""

    def __init__(
        self,
        change: Change,
        cache: Cache,
        options: JudgeOptions = _USUAL,
        catalog: "Callable[[], Catalog] | None" = None,
    ) -> None:
        self.change, self.base, self.policy, self.snapshot = change, change.base, change.policy, change.snapshot
        self.tests_run = options.tests_run
        self.cache, self._options, self._shared_catalog = cache, options, catalog
        self._verdicts = VerdictCache(change, cache, tests_run=options.tests_run)
        self._items: dict[Address, Item] = {}

    def verdict(self, address: Address) -> ItemVerdict:
        # A verdict that needs no code is the same either way, and stays in the cache while the code changes.
        if self.cache.enabled:
            verdict = self.verdict_without_code(address)
            if not verdict.needs_code:
                return verdict
        return self._cached_or_fresh(address, with_code=True)

    def verdict_without_code(self, address: Address) -> ItemVerdict:
        """The verdict if the code is as receipts and records bound it. It rests on the item's folder alone."""
        return self._cached_or_fresh(address, with_code=False)

    def cached_verdict(self, address: Address) -> ItemVerdict | None:
        verdict = self._verdicts.get(self._verdicts.key(address, with_code=False))
        if verdict and verdict.needs_code:
            return self._verdicts.get(self._verdicts.key(address, with_code=True))
        return verdict

    def through(self, repo: Repository) -> "Judge":
        """The same judge, with pipes of its own to the same repository."""
        return Judge(self.change.through(repo), self.cache, self._options)

    def item(self, address: Address, loop: str | None = None) -> "Item":
        """`loop` is for an item that is about to be started on it."""
        from gitloop.verdict.item import Item

        self._verdicts.before_reading(address)
        if loop:
            return Item(address, self.snapshot, self.catalog, self.verifier, loop)
        item = self._items.pop(address, None) or Item(address, self.snapshot, self.catalog, self.verifier)
        self._items[address] = item
        if len(self._items) > _ITEMS_HELD:
            del self._items[next(iter(self._items))]
        return item

    @cached_property
    def catalog(self) -> "Catalog":
        from gitloop.loops.catalog import Catalog

        if self._shared_catalog:
            return self._shared_catalog()
        return Catalog(self.policy, self.base.policy_files, runs_team_code=self._options.runs_team_code)

    @cached_property
    def verifier(self) -> "Verifier":
        from gitloop.trust.verification import Verifier

        if self._options.own_key:
            from gitloop.verdict.guest_keys import GuestVerifier

            return GuestVerifier(self.base, self.cache, self._options.moment, self.catalog)
        return Verifier(self.base, self.cache, self._options.moment)

    @cached_property
    def closings(self) -> "Closings":
        from gitloop.verdict.closings import Closings

        return Closings(self.change, self.catalog, self.item)

    def _cached_or_fresh(self, address: Address, *, with_code: bool) -> ItemVerdict:
        key = self._verdicts.key(address, with_code=with_code)
        cached = self._verdicts.get(key)
        if cached:
            return cached
        verdict, cacheable = self._evaluate(address, with_code=with_code)
        if cacheable:
            self._verdicts.put(key, verdict, with_code=with_code)
        return verdict

    def _evaluate(self, address: Address, *, with_code: bool) -> tuple[ItemVerdict, bool]:
        folder = address.folder(self.policy)
        if not is_item_id(address.item):
            finding = Finding("bad-item-id", "this folder's name is not an item id", folder, hint=ITEM_ID_HINT)
            return ItemVerdict(address, "", folder, findings=(finding,)), False
        if self.change.landed(address):
            return self._landed_verdict(address, folder), True
        from gitloop.verdict.evaluation import evaluate
        from gitloop.verdict.gates.context import Evaluation

        evaluation = Evaluation(self, self.item(address), with_code)
        verdict = evaluate(evaluation)
        # A guest's records rest on the user's own key, and an expiry date on the clock. Neither is in the key.
        record_files = evaluation.item.record_files
        by_own_key = verdict.guest or any(file.problem for file in record_files)
        by_clock = (with_code or bool(record_files)) and self.verifier.keyring.depends_on_time
        return verdict, evaluation.cacheable and not (by_own_key or by_clock or verdict.findings)

    def _landed_verdict(self, address: Address, folder: str) -> ItemVerdict:
        """A landed item is not judged again as code and keys move on. Its state only says what it was."""
        try:
            state = self.item(address).state
        except InputError:
            state = None
        loop = state.loop if state else claimed_loop(closing_record(self.base.tree, folder) or b"")
        # The state is left at the last gate, since the approval there wrote only its record.
        pointer = state.pointer if state and state.archived else "complete"
        verdict = ItemVerdict(address, loop, folder, landed=True, closed=True, archived=COMPLETED, phase="complete")
        return verdict._replace(pointer=pointer, state_found=STATE in self.snapshot.files(folder))

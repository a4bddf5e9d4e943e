"""The one way to a verdict, for hooks, CI and the CLI alike.

A cached verdict must cost no more than this module, so whatever parses or verifies is imported on a miss.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.trust.base import Base
from gitloop.trust.change import Change
from gitloop.trust.layout import ITEM_ID_HINT, STATE, Address
from gitloop.trust.policy import is_item_id
from gitloop.verdict.result import ItemVerdict

if TYPE_CHECKING:
    from gitloop.loops.catalog import Catalog
    from gitloop.trust.verification import Verifier
    from gitloop.verdict.closings import Closings
    from gitloop.verdict.item import Item

_ITEMS_HELD = 16


class Judge:
    """Verdicts on one snapshot, under one base's policy.

    `heads` are the commits that the snapshot is or rests on. With `tests_run`, the caller runs the tests itself and
    receipts are ignored. `moment` is when keys must have been valid, if not now. Without `own_key`, a guest's records
    are not believed on the user's own key, so the verdict is the same whoever asks.
    """

    def __init__(
        self,
        base: Base,
        snapshot: Snapshot,
        heads: Sequence[Oid],
        cache: Cache,
        *,
        pending: bool = False,
        tests_run: bool = False,
        runs_team_code: bool = True,
        own_key: bool = True,
        moment: int | None = None,
        catalog: "Callable[[], Catalog] | None" = None,
    ) -> None:
        self.base, self.policy, self.snapshot = base, base.policy, snapshot
        self.change = Change(base, snapshot, heads, pending=pending)
        self.tests_run = tests_run
        self._cache, self._runs_team_code, self._moment = cache, runs_team_code, moment
        self._shared_catalog, self._own_key = catalog, own_key
        self._items: dict[Address, Item] = {}
        self._first_seen: dict[str, str | None] = {}

    def verdict(self, address: Address) -> ItemVerdict:
        without_code = self.verdict_without_code(address)
        return self._remembered(address, with_code=True) if without_code.needs_code else without_code

    def verdict_without_code(self, address: Address) -> ItemVerdict:
        """The verdict if the code is as receipts and records bound it. It rests on the item's folder alone."""
        return self._remembered(address, with_code=False)

    def recall(self, address: Address) -> ItemVerdict | None:
        """The verdict, if the cache has it."""
        without_code = self._recall(self._key(address, with_code=False))
        return (
            self._recall(self._key(address, with_code=True))
            if without_code and without_code.needs_code
            else without_code
        )

    def through(self, repo: Repository) -> "Judge":
        """The same judge, with another door to the same repository."""
        base = self.base._replace(
            tree=Tree(repo, self.base.tree.oid), policy_files=self.base.policy_files.through(repo)
        )
        return Judge(
            base,
            self.snapshot.through(repo),
            self.change.heads,
            self._cache,
            pending=self.change.pending,
            tests_run=self.tests_run,
            runs_team_code=self._runs_team_code,
            own_key=self._own_key,
            moment=self._moment,
        )

    def item(self, address: Address, loop: str | None = None) -> "Item":
        from gitloop.verdict.item import Item

        if self._cache.enabled and address.item not in self._first_seen:
            self._fingerprint(address)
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
        return Catalog(self.policy, self.base.policy_files, runs_team_code=self._runs_team_code)

    @cached_property
    def verifier(self) -> "Verifier":
        from gitloop.trust.verification import Verifier

        return Verifier(self.base, self._is_guest, self._cache, self._moment)

    @cached_property
    def closings(self) -> "Closings":
        from gitloop.verdict.closings import Closings

        return Closings(self)

    def _remembered(self, address: Address, *, with_code: bool) -> ItemVerdict:
        if cached := self._recall(key := self._key(address, with_code=with_code)):
            return cached
        verdict, cacheable = self._evaluate(address, with_code=with_code)
        if key and cacheable and self._held_still(address, with_code=with_code):
            self._cache.put(verdict, *key)
        return verdict

    def _recall(self, key: tuple[str | None, ...]) -> ItemVerdict | None:
        plain = self._cache.get(*key) if key else None
        return None if plain is None else ItemVerdict.from_plain(plain)

    def _key(self, address: Address, *, with_code: bool) -> tuple[str | None, ...]:
        """Empty for a verdict that cannot be cached."""
        if not self._cache.enabled or (with_code and self.snapshot.stamp() is None):
            return ()
        here, there = self._fingerprint(address), self.base.tree.fingerprint(address.outer.folder(self.policy))
        key = "item", address.key, here, there, self.base.policy_id, self.base.policy_from, str(self.tests_run)
        return (*key, self.snapshot.stamp(), self.base.commit, *self.change.heads) if with_code else key

    def _fingerprint(self, address: Address) -> str | None:
        found = self.snapshot.fingerprint(address.outer.folder(self.policy))
        self._first_seen.setdefault(address.item, found)
        return found

    def _held_still(self, address: Address, *, with_code: bool) -> bool:
        """Whether the files are as they were before this judge read any. If not, its verdict belongs to no key."""
        if self._fingerprint(address) != self._first_seen[address.item]:
            return False
        return not with_code or self.snapshot.through(self.snapshot.repo).stamp() == self.snapshot.stamp()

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
        by_own_key = verdict.guest or any(notice.rule == "untrusted-record" for notice in verdict.notices)
        by_clock = (with_code or bool(evaluation.item.record_files)) and self.verifier.keyring.depends_on_time
        return verdict, evaluation.cacheable and not (by_own_key or by_clock or verdict.findings)

    def _landed_verdict(self, address: Address, folder: str) -> ItemVerdict:
        """A landed item is not judged again as code and keys move on. Its state only says what it was."""
        try:
            state = self.item(address).state
        except InputError:
            state = None
        verdict = ItemVerdict(
            address, state.loop if state else "", folder, landed=True, closed=True, archived="completed"
        )
        found = STATE in self.snapshot.files(folder)
        return verdict._replace(state_found=found, pointer=state.pointer if state else "", phase="complete")

    def _is_guest(self, loop: str) -> bool:
        try:
            return self._own_key and self.catalog.declaration(loop).guest
        except InputError:
            return False

"""Verdicts by what they depend on. One is kept only if its files stood still while it was made."""

from gitloop.cache import Cache
from gitloop.trust.change import Change
from gitloop.trust.layout import RECORDS, Address, is_rename
from gitloop.verdict.layout_folder import current_layout_folder
from gitloop.verdict.result import ItemVerdict

Key = tuple[str | None, ...]


class VerdictCache:
    def __init__(self, change: Change, cache: Cache, *, tests_run: bool) -> None:
        self._change, self._cache, self._tests_run = change, cache, tests_run
        self._first_seen: dict[str, str | None] = {}

    def key(self, address: Address, *, with_code: bool) -> Key | None:
        """None for a verdict that cannot be cached."""
        base, snapshot = self._change.base, self._change.snapshot
        if not self._cache.enabled or (with_code and snapshot.stamp() is None):
            return None
        here, on_base = self._fingerprint(address), base.tree.fingerprint(address.outer.folder(base.policy))
        key: Key = ("item", address.key, here, on_base, base.policy_id, base.policy_from, str(self._tests_run))
        if any(map(is_rename, snapshot.files(f"{address.outer.folder(base.policy)}/{RECORDS}"))):
            key = (*key, base.tree.fingerprint(base.policy.spec_dir))  # what the base has under its former names counts
        if not with_code:
            return key
        return (*key, snapshot.stamp(), base.commit, *self._change.heads)

    def get(self, key: Key | None) -> ItemVerdict | None:
        plain = self._cache.get(*key) if key else None
        return None if plain is None else ItemVerdict.from_plain(plain)

    def put(self, key: Key | None, verdict: ItemVerdict, *, with_code: bool) -> None:
        if key and self._stood_still(verdict.address, with_code=with_code):
            self._cache.put(verdict, *key)

    def before_reading(self, address: Address) -> None:
        """Notes how an item's folders are before any of their files is read."""
        if self._cache.enabled and address.item not in self._first_seen:
            self._fingerprint(address)

    def _fingerprint(self, address: Address) -> str | None:
        snapshot, base = self._change.snapshot, self._change.base
        found = snapshot.fingerprint(address.outer.folder(base.policy))
        in_layout = current_layout_folder(address.outer, base.policy, snapshot, base.tree)
        if in_layout:
            found = f"{found} {in_layout} {snapshot.fingerprint(in_layout)}"
        self._first_seen.setdefault(address.item, found)
        return found

    def _stood_still(self, address: Address, *, with_code: bool) -> bool:
        if self._fingerprint(address) != self._first_seen[address.item]:
            return False
        snapshot = self._change.snapshot
        return not with_code or snapshot.through(snapshot.repo).stamp() == snapshot.stamp()

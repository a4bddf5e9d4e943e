"""A guest loop covers no code, so for its records the user's own key is enough."""

from functools import cached_property

from gitloop.cache import Cache
from gitloop.errors import InputError
from gitloop.keys.own_key import public_key, signing_key
from gitloop.loops.catalog import Catalog
from gitloop.trust.base import Base
from gitloop.trust.records import Record
from gitloop.trust.signatures import Keyring
from gitloop.trust.verification import Verifier


class GuestVerifier(Verifier):
    def __init__(self, base: Base, cache: Cache, moment: int | None, catalog: Catalog) -> None:
        super().__init__(base, cache, moment)
        self._catalog = catalog

    def key_of(self, record: Record, data: bytes, signature: bytes) -> str | None:
        key = super().key_of(record, data, signature)
        if key is None and self._is_guest(record.loop) and self._own_keyring:
            return self._own_keyring.verify(data, signature, record.signer)
        return key

    def _is_guest(self, loop: str) -> bool:
        try:
            return self._catalog.declaration(loop).guest
        except InputError:
            return False

    @cached_property
    def _own_keyring(self) -> Keyring | None:
        repo = self.base.tree.repo
        key = signing_key(repo)
        return Keyring(repo, f"* {public_key(key)}\n".encode(), self.cache) if key else None

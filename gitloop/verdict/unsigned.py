"""What may land with no approval. This is the whole list; everything else needs one."""

import contextlib
import re
from collections.abc import Iterator
from functools import cached_property

from gitloop.errors import InputError
from gitloop.git.changes import Delta
from gitloop.git.snapshot import FILE
from gitloop.loops.catalog import Catalog
from gitloop.loops.model import Graph, alternatives
from gitloop.trust.change import Change
from gitloop.trust.layout import CHARTER, FEEDBACK, HISTORY, RECEIPTS, RECORDS, STATE, WORK, Address, owner_of
from gitloop.trust.policy import MEMORY
from gitloop.trust.records import Kind

_OWN_FILES = re.compile(
    "|".join(map(re.escape, (STATE, WORK, FEEDBACK, HISTORY, CHARTER)))
    + rf"|{RECORDS}/[0-9A-Z]{{26}}-(?:{'|'.join(Kind)})\.yaml(?:\.sig)?"
    + rf"|{RECEIPTS}/(?:tests|scope|promotions)\.yaml"
    + rf"|{MEMORY}/[^./][^/]*\.ndjson"
)


class Unsigned:
    def __init__(self, change: Change, catalog: Catalog) -> None:
        self._change, self._catalog, self._policy = change, catalog, change.policy
        self._named: set[str] = set()
        self._unread = self._graphs()

    def allows(self, delta: Delta) -> bool:
        """Exempt paths; and gitloop's own files and the loops' documents, in an item that has not landed."""
        if self._policy.is_policy(delta.path):
            return False
        owner = owner_of(self._policy, delta.path)
        if owner is None:
            return self._policy.exempt.match(delta.path)
        address, name = owner
        if self.is_landed(address):
            return False
        if self._policy.exempt.match(delta.path):
            return True
        plain = all(entry.mode == FILE for entry in (delta.old, delta.new) if entry)
        return plain and bool(_OWN_FILES.fullmatch(name) or self._is_named(name))

    def is_landed(self, address: Address) -> bool:
        """On a disk that ignores letter case, `LOGIN/` would be checked out over `login/`."""
        spellings = {address.item, *self._spellings.get(address.item.lower(), ())}
        return any(self._change.has_landed_over(address._replace(item=item)) for item in spellings)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for item in self._change.base.tree.names_in_any_case(self._policy.spec_dir, self._change.touched_items):
            found.setdefault(item.lower(), []).append(item)
        return found

    def _is_named(self, name: str) -> bool:
        """Loops are compiled only until one names the file."""
        while name not in self._named and (graph := next(self._unread, None)):
            self._named.update(_files_of(graph))
        return name in self._named

    def _graphs(self) -> Iterator[Graph]:
        catalog = self._catalog
        for loop in sorted(catalog.names, key=lambda loop: loop != self._policy.default_loop):
            with contextlib.suppress(InputError):  # a loop that does not load names nothing
                yield catalog.declaration(loop)


def _files_of(graph: Graph) -> Iterator[str]:
    for node in graph.nodes.values():
        for slot in (*node.produces, *node.parameter("validates", "artifacts", "into", "spec", "upstream")):
            yield from alternatives(slot)
        if any(call.hook == "explainer-postdates-spec" for call in node.exit):
            yield f"{RECEIPTS}/{node.id}.yaml"

"""The files of an item that a policy's loops name."""

import contextlib
from collections.abc import Iterator

from gitloop.errors import InputError
from gitloop.loops.catalog import Catalog
from gitloop.loops.hook_specs import EXPLAINER_POSTDATES_SPEC, TESTS_FAIL_FIRST
from gitloop.loops.model import Graph, names_among
from gitloop.trust.layout import RECEIPTS


class NamedFiles:
    def __init__(self, catalog: Catalog) -> None:
        self._slots: set[str] = set()
        self._unread = _graphs(catalog)

    def has(self, name: str) -> bool:
        """Loops are compiled only until one names the file."""
        while not any(names_among(slot, [name]) for slot in self._slots):
            graph = next(self._unread, None)
            if graph is None:
                return False
            if not graph.layout:  # its documents are not in the item's folder
                self._slots.update(_documents_of(graph))
            self._slots.update(_receipts_of(graph))
        return True


def _graphs(catalog: Catalog) -> Iterator[Graph]:
    for loop in sorted(catalog.names, key=lambda loop: loop != catalog.policy.default_loop):
        with contextlib.suppress(InputError):  # a loop that does not load names nothing
            yield catalog.declaration(loop)


def _documents_of(graph: Graph) -> Iterator[str]:
    for node in graph.nodes.values():
        yield from node.produces
        yield from node.parameter("validates", "artifacts", "into", "spec", "upstream")


def _receipts_of(graph: Graph) -> Iterator[str]:
    for hook in (EXPLAINER_POSTDATES_SPEC, TESTS_FAIL_FIRST):
        yield from (f"{RECEIPTS}/{node.id}.yaml" for node, _ in graph.calls(hook))

"""The files of an item that a policy's loops name."""

import contextlib
from collections.abc import Iterator

from gitloop.errors import InputError
from gitloop.loops.catalog import Catalog
from gitloop.loops.hook_specs import EXPLAINER_POSTDATES_SPEC
from gitloop.loops.model import Graph, alternatives
from gitloop.trust.layout import RECEIPTS


class NamedFiles:
    def __init__(self, catalog: Catalog) -> None:
        self._names: set[str] = set()
        self._unread = _graphs(catalog)

    def has(self, name: str) -> bool:
        """Loops are compiled only until one names the file."""
        while name not in self._names:
            graph = next(self._unread, None)
            if graph is None:
                return False
            self._names.update(_files_of(graph))
        return True


def _graphs(catalog: Catalog) -> Iterator[Graph]:
    for loop in sorted(catalog.names, key=lambda loop: loop != catalog.policy.default_loop):
        with contextlib.suppress(InputError):  # a loop that does not load names nothing
            yield catalog.declaration(loop)


def _files_of(graph: Graph) -> Iterator[str]:
    for node in graph.nodes.values():
        for slot in (*node.produces, *node.parameter("validates", "artifacts", "into", "spec", "upstream")):
            yield from alternatives(slot)
        if node.calls(EXPLAINER_POSTDATES_SPEC):
            yield f"{RECEIPTS}/{node.id}.yaml"

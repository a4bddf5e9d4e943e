"""The files of an item that a policy's loops name."""

import contextlib
from collections.abc import Iterator

from gitloop.errors import InputError
from gitloop.loops.catalog import Catalog
from gitloop.loops.hook_specs import EXPLAINER_POSTDATES_SPEC, TESTS_FAIL_FIRST
from gitloop.loops.model import Graph, alternatives, is_pattern, names_among
from gitloop.trust.layout import RECEIPTS

TASK_NOTES = f"{RECEIPTS}/task-notes.yaml"
"""Every task loop names it, a team's own too."""


class NamedFiles:
    def __init__(self, catalog: Catalog) -> None:
        self._names = {TASK_NOTES}
        self._patterns: set[str] = set()
        self._unread = _graphs(catalog)

    def has(self, name: str) -> bool:
        """Loops are compiled only until one names the file."""
        while name not in self._names and not any(names_among(pattern, [name]) for pattern in self._patterns):
            graph = next(self._unread, None)
            if graph is None:
                return False
            self._names.update(_receipts_of(graph))
            for document in _documents_of(graph):
                (self._patterns if is_pattern(document) else self._names).add(document)
        return True


def _graphs(catalog: Catalog) -> Iterator[Graph]:
    for loop in sorted(catalog.names, key=lambda loop: loop != catalog.policy.default_loop):
        with contextlib.suppress(InputError):  # a loop that does not load names nothing
            yield catalog.declaration(loop)


def _documents_of(graph: Graph) -> Iterator[str]:
    if graph.layout:
        return  # its documents are not in the item's folder
    for node in graph.nodes.values():
        for slot in (*node.produces, *node.parameter("validates", "artifacts", "into", "spec", "upstream")):
            yield from alternatives(slot)


def _receipts_of(graph: Graph) -> Iterator[str]:
    for hook in (EXPLAINER_POSTDATES_SPEC, TESTS_FAIL_FIRST):
        yield from (f"{RECEIPTS}/{node.id}.yaml" for node, _ in graph.calls(hook))
    yield from (f"{RECEIPTS}/{node.id}.yaml" for node in graph.nodes.values() if node.verdict_documents)

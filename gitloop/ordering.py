"""Orders and partitions of a graph whose nodes are the numbers below a count."""

from collections.abc import Collection, Iterable, Sequence
from heapq import heapify, heappop, heappush

Pair = tuple[int, int]


def in_order(ranks: Sequence[int], pairs: Iterable[Pair]) -> list[int]:
    """Each pair's first before its second, and otherwise the lowest rank first. What a cycle holds up is left out."""
    after, waits = _successors(len(ranks), pairs), [0] * len(ranks)
    for followers in after:
        for node in followers:
            waits[node] += 1
    ready = [(rank, node) for node, rank in enumerate(ranks) if not waits[node]]
    heapify(ready)
    order = []
    while ready:
        order.append(heappop(ready)[1])
        for node in after[order[-1]]:
            waits[node] -= 1
            if not waits[node]:
                heappush(ready, (ranks[node], node))
    return order


def components(count: int, pairs: Collection[Pair]) -> list[list[int]]:
    """The connected ones, each sorted, by their first nodes."""
    return _reached(range(count), _successors(count, [*pairs, *(pair[::-1] for pair in pairs)]))


def cycles(count: int, pairs: Collection[Pair]) -> list[list[int]]:
    """The strongly connected components of more than one node, by Kosaraju's two walks."""
    after, seen, finished = _successors(count, pairs), set(), []
    stack = [(node, False) for node in range(count)]
    while stack:
        node, leaving = stack.pop()
        if leaving:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((other, False) for other in after[node])]
    before = _successors(count, (pair[::-1] for pair in pairs))
    return sorted(nodes for nodes in _reached(reversed(finished), before) if len(nodes) > 1)


def _successors(count: int, pairs: Iterable[Pair]) -> list[list[int]]:
    after: list[list[int]] = [[] for _ in range(count)]
    for first, second in pairs:
        after[first].append(second)
    return after


def _reached(starts: Iterable[int], after: Sequence[Sequence[int]]) -> list[list[int]]:
    """For each start in turn, the nodes that it reaches and no earlier start did."""
    seen, parts = [False] * len(after), []
    for start in starts:
        if seen[start]:
            continue
        seen[start], part = True, [start]
        for node in part:
            for other in after[node]:
                if not seen[other]:
                    seen[other] = True
                    part.append(other)
        parts.append(sorted(part))
    return parts

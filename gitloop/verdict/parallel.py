"""Verdicts on many items. Those that the cache lacks are shared among the cores."""

from collections.abc import Sequence
from itertools import filterfalse, islice

from gitloop.git.workers import cores, in_parallel
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict, NodeVerdict

_ITEMS_WORTH_A_PROCESS = 16


def verdicts(judge: Judge, addresses: Sequence[Address]) -> list[ItemVerdict]:
    found = {address: judge.cached_verdict(address) for address in addresses}
    missing = [address for address, verdict in found.items() if verdict is None]
    costly = list(islice(filterfalse(judge.change.landed, missing), cores() * _ITEMS_WORTH_A_PROCESS))
    processes = len(costly) // _ITEMS_WORTH_A_PROCESS
    if processes > 1:
        # One is judged here, so that the others inherit what it imports and compiles.
        found[costly[0]] = judge.verdict(costly[0])
        missing.remove(costly[0])
        judged = in_parallel(judge.snapshot.repo, lambda repo: judge.through(repo).verdict, missing, processes)
        shared: dict[NodeVerdict, NodeVerdict] = {}  # most nodes stand alike in most items, and are kept once
        for address, verdict in judged:
            found[address] = verdict._replace(nodes=tuple(shared.setdefault(node, node) for node in verdict.nodes))
    return [found[address] or judge.verdict(address) for address in addresses]

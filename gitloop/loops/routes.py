"""The compiler's checks on a graph as a whole: every walk ends, and none goes round a gate that it must pass."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from gitloop.errors import InputError
from gitloop.loops.model import CLEANUP, ESCALATED, RETURNING, Graph, Node
from gitloop.ordering import in_order

Edges = Mapping[tuple[str, str], str]


def in_walking_order(nodes: Mapping[str, Node], edges: Edges, path: str) -> dict[str, Node]:
    """The nodes as declared, moved only so that every forward edge points to a later one."""
    forward = _targets(edges, returning=False)
    names = list(nodes)
    index = {name: position for position, name in enumerate(names)}
    pairs = [(index[source], index[target]) for source, targets in forward.items() for target in targets]
    ordered = {names[position]: nodes[names[position]] for position in in_order(range(len(names)), pairs)}
    if stuck := [name for name in names if name not in ordered]:
        # The nodes after a loop are stuck too, and the mend is not there.
        looping = next(name for name in stuck if any(name in _reachable(after, forward) for after in forward[name]))
        message = f"the forward edges lead from `{looping}` back to itself, so a walk might never end"
        raise _fault(path, nodes[looping], message, f"only {', '.join(RETURNING)} may lead back")
    return ordered


def check_routes(graph: Graph) -> None:
    forward = _targets(graph.edges, returning=False)
    everywhere = _reachable(graph.start, _targets(graph.edges, returning=True))
    for node in graph.nodes.values():
        if node.id in (CLEANUP, ESCALATED):
            if not node.terminal or node.id in everywhere:
                raise _fault(graph.path, node, f"`{node.id}` must be terminal, with no edge to it", "gitloop enters it")
        elif node.id not in everywhere:
            raise _fault(graph.path, node, f"no edge leads to node `{node.id}`", "add one, or delete the node")
        if node.skippable and (node.id, "skipped") not in graph.edges:
            hint = f"add {{from: {node.id}, to: NEXT, on: skipped}}"
            raise _fault(graph.path, node, f"skippable node `{node.id}` has no `on: skipped` edge", hint)
        if not node.terminal and graph.after(node.id) is None:
            hint = f"add {{from: {node.id}, to: NEXT, on: pass}}, or mark it `terminal: true`"
            raise _fault(graph.path, node, f"no edge leaves node `{node.id}` when it passes", hint)
    if graph.nodes[graph.start].terminal:
        raise _fault(graph.path, graph.nodes[graph.start], "the start node is terminal", "start at a step")
    for node in graph.nodes.values():
        if node.required or node.id == graph.closing_gate:
            around = _reachable(graph.start, {**forward, node.id: []})
            if any(graph.nodes[name].terminal for name in around - {node.id}):
                why = "is required" if node.required else "is the last human gate"
                raise _fault(graph.path, node, f"node `{node.id}` {why}, but a route goes round it", "route through it")


def _targets(edges: Edges, *, returning: bool) -> dict[str, list[str]]:
    targets = defaultdict(list)
    for (source, outcome), target in edges.items():
        if returning or outcome not in RETURNING:
            targets[source].append(target)
    return targets


def _reachable(start: str, targets: Mapping[str, Iterable[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        more = set(targets.get(pending.pop(), ())) - reached
        reached |= more
        pending += more
    return reached


def _fault(path: str, node: Node, message: str, hint: str) -> InputError:
    return InputError("bad-graph", message, path=path, line=node.line, hint=hint)

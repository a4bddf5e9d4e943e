"""Compiles a flow into a graph: a node for each cycle, and a person's approval at the end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from gitloop.errors import InputError, nearest
from gitloop.limits import GRAPH_NODES
from gitloop.loops.compiler import compile_graph, with_cycle
from gitloop.loops.cycles.definitions import CYCLES, CycleDefinitions
from gitloop.loops.cycles.model import Cycle
from gitloop.loops.model import FLOW, TO, Graph, Node
from gitloop.loops.routes import in_walking_order
from gitloop.resources import shipped


def with_definitions(definitions: CycleDefinitions, graph: Graph) -> Graph:
    """A team's graph, with the cycle of each node that names one."""
    known = definitions.files.find(CYCLES)
    cycles: dict[str, Cycle] = {}
    for node in (node for node in graph.nodes.values() if node.cycle):
        if node.cycle not in known or node.cycle in cycles:
            twice = node.cycle in cycles
            message = f"node `{node.id}` names the cycle `{node.cycle}`, which "
            message += "another node has already" if twice else f"is not in {definitions.files.root}/cycles/"
            hint = "give each node a cycle of its own" if twice else nearest(node.cycle, [*known])
            raise InputError("bad-graph", message, path=graph.path, line=node.line, hint=hint)
        cycles[node.cycle] = replace(definitions.cycle(node.cycle), targets=())
    return replace(graph, cycles=cycles)


def compile_flow(definitions: CycleDefinitions, loop: str) -> Graph:
    """`flow:ID` starts at the flow's first starting cycle, and `flow:ID/CYCLE` at another of them."""
    name, _, start = loop.removeprefix(FLOW).partition("/")
    flow = definitions.flow(name)
    if start and start not in flow.starts:
        message = f"`{start}` is not one of the flow's `starting-cycles`"
        raise InputError("unknown-loop", message, path=flow.path, hint=nearest(start, flow.starts))
    cycles: dict[str, Cycle] = {}
    trail = [definitions.cycle(start or flow.starts[0])]
    while trail:
        cycle = trail[-1]
        # A walk must end, so a target that leads back to a cycle on the way here is not followed.
        onward = tuple(target for target in cycle.targets if all(target != earlier.id for earlier in trail))
        cycles.setdefault(cycle.id, replace(cycle, targets=onward))
        if len(cycles) > GRAPH_NODES:
            message = f"the flow is past the limit of {GRAPH_NODES} nodes"
            raise InputError("too-large", message, path=flow.path, hint="split it")
        if unseen := [target for target in onward if target not in cycles]:
            trail.append(definitions.cycle(unseen[0]))
        else:
            trail.pop()
    return graph_of_cycles(replace(_frame(), name=loop, path=flow.path, description=flow.name), [*cycles.values()])


def graph_of_cycles(frame: Graph, cycles: Sequence[Cycle]) -> Graph:
    """Puts cycles, joined by their targets, in the place of the frame's first node."""
    slot, gate = frame.start, frame.after(frame.start)
    assert gate
    rest = {name: node for name, node in frame.nodes.items() if name != slot}
    if clash := next((cycle.id for cycle in cycles if cycle.id in rest), None):
        message = f"a cycle cannot be called `{clash}`: every flow has a node of that name"
        raise InputError("bad-definition", message, path=frame.path, hint="rename the cycle")
    nodes: Mapping[str, Node] = {
        cycle.id: with_cycle(replace(frame.nodes[slot], id=cycle.id, description=_title(cycle)), cycle.id)
        for cycle in cycles
    }
    edges = {key: cycles[0].id if to == slot else to for key, to in frame.edges.items() if key[0] != slot}
    for cycle in cycles:
        edges[cycle.id, "pass"] = (*cycle.targets, gate)[0]
        edges |= {(cycle.id, TO + target): target for target in cycle.targets if cycle.targets[1:]}
    return replace(
        frame,
        start=cycles[0].id,
        nodes=in_walking_order({**nodes, **rest}, edges, frame.path),
        edges=edges,
        cycles={cycle.id: cycle for cycle in cycles},
        cycles_only=True,
    )


def _title(cycle: Cycle) -> str:
    """A cycle with no name goes by its id, which its node shows already."""
    return "" if cycle.name == cycle.id else cycle.name


@cache
def _frame() -> Graph:
    return compile_graph((shipped("graphs") / "frames" / "flow.yaml").read_bytes(), "graphs/frames/flow.yaml", "flow")

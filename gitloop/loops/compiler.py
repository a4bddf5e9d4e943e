"""Reads a graph's YAML. Every structural fault is found here, before an item walks it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gitloop.errors import nearest
from gitloop.formats.fields import Field
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.limits import GRAPH_NODES
from gitloop.loops.hook_specs import CYCLE_BEGIN, CYCLE_DONE, SHIPPED_HOOKS, TEAM_PREFIX, Choices, Parameter
from gitloop.loops.model import PASSED, PHASES, SKIPPED, Call, Graph, Node, alternatives
from gitloop.loops.routes import check_routes, in_walking_order
from gitloop.loops.terms import Actor
from gitloop.trust.layout import is_artifact_name
from gitloop.trust.policy import Boundary, Layout

VERSION = 1
NAME = re.compile(r"[a-z][a-z0-9-]*")
_COMMAND = re.compile(r"[a-z0-9][a-z0-9-]*(:[a-z0-9][a-z0-9-]*)?")
_GRAPH_KEYS = ("name", "description", "guest", "layout", "start", "mutableSections", "skipSets", "nodes", "edges")
_FLAGS = ("optional", "required", "skippable", "optIn", "terminal")
_NODE_KEYS = (
    *("id", "actor", "phase", "description", "produces", "entry", "exit", "maxAttempts", "command", "stage", "session"),
    "cycle",
    *_FLAGS,
)


def compile_graph(data: bytes, path: str, name: str) -> Graph:
    fields = versioned(load_yaml(data, path), VERSION, _GRAPH_KEYS, required=("nodes", "edges"))
    if "name" in fields and fields["name"].text() != name:
        raise _fault(fields["name"], f"`name` must be `{name}`, as the file is named", "change it, or leave it out")
    nodes = _nodes(fields["nodes"])
    start = _node_id(fields["start"], nodes, "`start`") if "start" in fields else next(iter(nodes))
    edges = _edges(fields["edges"], nodes)
    mutable = fields["mutableSections"].texts() if "mutableSections" in fields else ("Verification results",)
    graph = Graph(
        name=name,
        path=path,
        start=start,
        nodes=in_walking_order(nodes, edges, path),
        edges=edges,
        skip_sets=_skip_sets(fields["skipSets"], nodes) if "skipSets" in fields else {},
        mutable_sections=tuple(dict.fromkeys(("Review comments", *mutable))),
        guest="guest" in fields and fields["guest"].flag(),
        description=fields["description"].text() if "description" in fields else "",
        layout=fields["layout"].choice(*Layout) if "layout" in fields else None,
    )
    check_routes(graph)
    return _with_last_gate_on(graph)


def _with_last_gate_on(graph: Graph) -> Graph:
    """Off by default, it would let a change land that no one had signed for. A person may still skip it."""
    gate = graph.closing_gate
    if gate is None or not graph.nodes[gate].opt_in:
        return graph
    return replace(graph, nodes={**graph.nodes, gate: replace(graph.nodes[gate], opt_in=False)})


def _nodes(listing: Field) -> dict[str, Node]:
    rows = listing.items()
    if not rows:
        raise _fault(listing, "the graph has no nodes", "list at least one step and a terminal node")
    if len(rows) > GRAPH_NODES:
        raise listing.error(f"the graph is past the limit of {GRAPH_NODES} nodes", "split it", "too-large")
    nodes: dict[str, Node] = {}
    for row in rows:
        node = _node(row)
        if node.id in nodes:
            raise _fault(row, f"node `{node.id}` is declared twice, first on line {nodes[node.id].line}", "rename one")
        nodes[node.id] = node
    return nodes


def _node(row: Field) -> Node:
    fields = {key: value for key, value in row.mapping(_NODE_KEYS, ("id",)).items() if not value.is_null or key == "id"}
    name = fields["id"].text()
    if not NAME.fullmatch(name):
        raise _fault(fields["id"], f"`{name}` is not a node id", "use lower-case letters, digits and hyphens")
    on = {flag for flag in _FLAGS if flag in fields and fields[flag].flag()}
    text = {key: fields[key].text() if key in fields else "" for key in ("description", "command", "stage", "phase")}
    if "required" in on and (clash := sorted(on & {"skippable", "optIn", "optional"})):
        raise _fault(row, f"node `{name}` is both required and {clash[0]}", "keep one of the two")
    if text["phase"] and text["phase"] not in PHASES:
        raise _fault(fields["phase"], f"`{text['phase']}` is not a phase", nearest(text["phase"], PHASES))
    if text["command"] and not _COMMAND.fullmatch(text["command"]):
        raise _fault(fields["command"], f"`{text['command']}` is not a command name", "write `name` or `plugin:name`")
    if "\n" in text["description"].strip():
        raise _fault(fields["description"], f"the description of `{name}` has several lines", "write one line")
    node = Node(
        id=name,
        actor=fields["actor"].choice(Actor.AGENT, Actor.HUMAN, Actor.CODE) if "actor" in fields else Actor.AGENT,
        phase=text["phase"],
        description=text["description"].strip(),
        produces=_artifacts(fields["produces"], name) if "produces" in fields else (),
        entry=tuple(_call(call, name, Boundary.ENTRY) for call in fields["entry"].items()) if "entry" in fields else (),
        exit=tuple(_call(call, name, Boundary.EXIT) for call in fields["exit"].items()) if "exit" in fields else (),
        optional="optional" in on,
        required="required" in on,
        skippable=bool(on & {"skippable", "optIn"}),
        opt_in="optIn" in on,
        terminal="terminal" in on,
        max_attempts=fields["maxAttempts"].integer(minimum=1) if "maxAttempts" in fields else 3,
        command=text["command"],
        model_label=text["stage"],
        session=fields["session"].choice("inherit", "new") if "session" in fields else "",
        line=row.line,
    )
    if "cycle" in fields:
        if node.actor is not Actor.AGENT or node.optional:
            raise _fault(row, f"node `{name}` has a cycle, so it is an agent's and not optional", "use `skippable`")
        node = with_cycle(node, fields["cycle"].text())
    _check_node(node, row)
    return node


def with_cycle(node: Node, cycle: str) -> Node:
    """The cycle is judged first: a node's other gates are asked once it is done."""
    return replace(
        node, cycle=cycle, entry=(Call(CYCLE_BEGIN, {}), *node.entry), exit=(Call(CYCLE_DONE, {}), *node.exit)
    )


def _check_node(node: Node, row: Field) -> None:
    deciders = [call.hook for call in node.exit if call.spec.verb]
    if node.terminal:
        if node.exit or node.skippable or node.optional:
            raise _fault(row, f"terminal node `{node.id}` has an exit chain or can be skipped", "nothing leaves it")
    elif node.actor is Actor.HUMAN and len(deciders) != 1:
        message = f"human node `{node.id}` needs exactly one hook that reads a person's decision"
        raise _fault(row, message, "put `classify-feedback` in its exit chain")
    elif node.actor is not Actor.HUMAN and deciders:
        raise _fault(
            row, f"`{deciders[0]}` reads a person's decision, but `{node.id}` is not human", "set `actor: human`"
        )
    if node.optional and (not node.produces or node.actor is Actor.HUMAN):
        message = f"node `{node.id}` cannot be optional: that is for an agent's node whose artifact may be absent"
        raise _fault(row, message, "use `skippable: true`, or give it `produces`")


def _call(row: Field, node: str, boundary: Boundary) -> Call:
    fields = {"hook": row} if row.is_text else row.mapping(known=("hook", "with"), required=("hook",))
    name, given = fields["hook"].text(), fields.get("with")
    if name.startswith(TEAM_PREFIX):
        return Call(name, {key: value.plain() for key, value in given.mapping().items()} if given else {})
    if name not in SHIPPED_HOOKS:
        raise _fault(row, f"node `{node}` names an unknown hook `{name}`", nearest(name, sorted(SHIPPED_HOOKS)))
    if name in (CYCLE_BEGIN, CYCLE_DONE):
        raise _fault(row, f"`{name}` is not named in a chain", "write `cycle: ID` on the node")
    if boundary is Boundary.ENTRY and not SHIPPED_HOOKS[name].effect:
        raise _fault(row, f"`{name}` is a gate, and an entry chain decides nothing", "move it to `exit`")
    return Call(name, _params(name, given, row, node))


def _params(hook: str, given: Field | None, row: Field, node: str) -> dict[str, Any]:
    spec = SHIPPED_HOOKS[hook]
    fields = given.mapping(known=spec.params) if given else {}
    params = {key: _parameter(field, spec.params[key], node) for key, field in fields.items()}
    for key in spec.needs:
        if not params.get(key):
            raise _fault(row, f"`{hook}` on node `{node}` needs `{key}`", "give it under `with:`")
    return params


def _parameter(field: Field, kind: Parameter | Choices, node: str) -> Any:
    match kind:
        case Parameter.TEXT:
            return field.text()
        case Parameter.TEXTS:
            return field.texts()
        case Parameter.FLAG:
            return field.flag()
        case Parameter.ARTIFACTS:
            return _artifacts(field, node)
        case Parameter.MAPPING:
            return {key: value.text() for key, value in field.mapping().items()}
        case _:
            return field.choice(*kind)


def _artifacts(field: Field, node: str) -> tuple[str, ...]:
    for slot in field.texts():
        for name in alternatives(slot):
            if not name:
                raise _fault(field, f"node `{node}` has an empty alternative in `{slot}`", "delete the stray `|`")
            if not is_artifact_name(name):
                message = f"node `{node}` names `{name}`, which is not a Markdown file of the item's own"
                raise _fault(field, message, "write a relative name such as evidence/notes.md")
    return field.texts()


def _edges(listing: Field, nodes: Mapping[str, Node]) -> dict[tuple[str, str], str]:
    edges: dict[tuple[str, str], str] = {}
    for row in listing.items():
        fields = row.mapping(known=("from", "to", "on"), required=("from", "to"))
        source, target = (_node_id(fields[end], nodes, "an edge") for end in ("from", "to"))
        outcome, node = fields["on"].text() if "on" in fields else PASSED, nodes[source]
        if node.terminal:
            raise _fault(row, f"an edge leaves the terminal node `{source}`", "delete it")
        possible = [PASSED, *(outcome for call in node.exit for outcome in call.spec.outcomes)]
        if node.skippable or node.optional:
            possible.append(SKIPPED)
        if outcome not in possible:
            raise _fault(row, f"node `{source}` never has the outcome `{outcome}`", nearest(outcome, possible))
        if (source, outcome) in edges:
            raise _fault(row, f"node `{source}` has two edges on `{outcome}`", "keep one")
        edges[source, outcome] = target
    return edges


def _skip_sets(listing: Field, nodes: Mapping[str, Node]) -> dict[str, tuple[str, ...]]:
    sets = listing.mapping()
    for name, members in sets.items():
        if name in nodes or not NAME.fullmatch(name):
            raise _fault(members, f"`{name}` cannot name a skip set", "use a lower-case name that no node has")
        for member in members.texts():
            if member not in nodes:
                raise _fault(members, f"skip set `{name}` names an unknown node `{member}`", nearest(member, [*nodes]))
            if nodes[member].opt_in or not nodes[member].skippable:
                why = "is opt-in, so it is already off" if nodes[member].opt_in else "is not skippable"
                raise _fault(members, f"skip set `{name}` has `{member}`, which {why}", "take it out of the set")
    return {name: members.texts() for name, members in sets.items()}


def _node_id(field: Field, nodes: Mapping[str, Node], where: str) -> str:
    if (name := field.text()) not in nodes:
        raise _fault(field, f"{where} names an unknown node `{name}`", nearest(name, [*nodes]))
    return name


def _fault(field: Field, message: str, hint: str) -> Exception:
    return field.error(message, hint, "bad-graph")

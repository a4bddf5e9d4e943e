"""A graph as text, Mermaid and JSON."""

import re
from collections.abc import Mapping, Sequence

from gitloop.actions.try_hooks import Trial
from gitloop.loops.model import RETURNING, Call, Graph, Node
from gitloop.loops.terms import Actor
from gitloop.report.data import Json, findings_json
from gitloop.report.text import finding_rows, hint_rows
from gitloop.verdict.result import Status

_COLOURS = {Status.PASS: "#2e7d32", Status.BLOCK: "#c62828", Status.WAIT: "#b26a00", Status.SKIP: "#757575"}


def graph_rows(graph: Graph, statuses: Mapping[str, Status]) -> list[str]:
    heading = graph.name
    if graph.guest:
        heading += " (guest)"
    if graph.description:
        heading += f": {graph.description}"
    rows = [heading]
    for node in graph.nodes.values():
        status = f"  [{statuses[node.id]}]" if node.id in statuses else ""
        rows += ["", f"{node.id}  ({', '.join(_traits(node))}){status}"]
        if node.description:
            rows.append(f"  {node.description}")
        if node.produces:
            rows.append(f"  produces: {', '.join(node.produces)}")
        rows += [f"  entry: {_call_text(call)}" for call in node.entry]
        rows += [f"  exit: {_call_text(call)}" for call in node.exit]
        for (source, outcome), target in graph.edges.items():
            if source == node.id:
                rows.append(f"  on {outcome} -> {target}")
    if graph.skip_sets:
        rows.append("")
    return rows + [f"skip set {name}: {', '.join(members)}" for name, members in graph.skip_sets.items()]


def mermaid_rows(graph: Graph, statuses: Mapping[str, Status]) -> list[str]:
    """Nodes are numbered, because an id such as `end` is a word of Mermaid's own."""
    names = {node: f"n{position}" for position, node in enumerate(graph.nodes)}
    rows = ["flowchart TD"]
    for node in graph.nodes.values():
        if node.terminal:
            opening, closing = "([", "])"
        elif node.actor is Actor.HUMAN:
            opening, closing = "{{", "}}"
        else:
            opening, closing = "[", "]"
        rows.append(f'  {names[node.id]}{opening}"{_escaped(node.id)}"{closing}')
    for (source, outcome), target in graph.edges.items():
        if outcome != "skipped" or target != graph.after(source):
            arrow = "-.->" if outcome in (*RETURNING, "skipped") else "-->"
            label = "" if outcome == "pass" else f'|"{_escaped(outcome)}"|'
            rows.append(f"  {names[source]} {arrow}{label} {names[target]}")
    return rows + [
        f"  style {names[node]} stroke:{_COLOURS[status]},stroke-width:3px" for node, status in statuses.items()
    ]


def graph_json(graph: Graph) -> Json:
    return {
        "name": graph.name,
        "description": graph.description,
        "guest": graph.guest,
        "start": graph.start,
        "closingGate": graph.closing_gate,
        "skipSets": dict(graph.skip_sets),
        "nodes": [
            {
                "id": node.id,
                "actor": node.actor,
                "phase": node.phase,
                "description": node.description,
                "produces": node.produces,
                "required": node.required,
                "optional": node.optional,
                "skippable": node.skippable,
                "optIn": node.opt_in,
                "terminal": node.terminal,
                "entry": [{"hook": call.hook, "with": dict(call.params)} for call in node.entry],
                "exit": [{"hook": call.hook, "with": dict(call.params)} for call in node.exit],
            }
            for node in graph.nodes.values()
        ],
        "edges": [{"from": source, "to": target, "on": outcome} for (source, outcome), target in graph.edges.items()],
    }


def trial_rows(trials: Sequence[Trial]) -> list[str]:
    rows = []
    for node, result in trials:
        findings = result.findings if result.objects else ()
        rows += [f"{result.status:<5}  {result.hook} at {node}", *finding_rows(findings), *hint_rows(findings)]
    return rows


def trial_json(trial: Trial) -> Json:
    node, result = trial
    findings = findings_json(result.findings if result.objects else ())
    return {"hook": result.hook, "node": node, "status": result.status, "findings": findings}


def _traits(node: Node) -> list[str]:
    traits = {
        f"phase {node.phase}": bool(node.phase),
        "required": node.required,
        "optional": node.optional,
        "opt-in": node.opt_in,
        "terminal": node.terminal,
        "skippable": node.skippable and not node.opt_in,
    }
    return [node.actor, *(name for name, holds in traits.items() if holds)]


def _call_text(call: Call) -> str:
    return call.hook + (f" ({_value_text(call.params)})" if call.params else "")


def _value_text(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_value_text(inner)}" for key, inner in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(_value_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _escaped(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ./:-]", lambda found: f"#{ord(found[0])};", text)

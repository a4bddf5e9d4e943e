"""`next`: what an item needs now, and from whom."""

from typing import NamedTuple

from gitloop.loops.model import ESCALATED
from gitloop.loops.terms import Actor, Verb
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status

_NEEDED = {Verb.GOAL: " -m GOAL --criterion TEXT", Verb.BRIEF: " --question TEXT"}


class Assignment(NamedTuple):
    node: NodeVerdict | None
    actor: Actor
    command: str


def assignment(verdict: ItemVerdict) -> Assignment:
    """The first unmet node behind the pointer, else the node at the pointer."""
    arguments = verdict.address.arguments
    if verdict.archived:
        return Assignment(None, Actor.NOBODY, "")
    if not verdict.nodes:
        return Assignment(None, Actor.HUMAN, "")
    if verdict.findings:
        return Assignment(None, Actor.AGENT, "")
    if not verdict.pointer:
        return Assignment(verdict.node(verdict.current), Actor.AGENT, f"gitloop start {arguments}")
    node = next(iter(verdict.unmet(verdict.position)), verdict.nodes[verdict.position])
    if verdict.pointer == ESCALATED:
        return Assignment(node, Actor.HUMAN, f"gitloop force {arguments} --to {node.id} --reason TEXT")
    if node.terminal:
        if verdict.complete:
            return Assignment(node, Actor.NOBODY, "")
        node = verdict.node(verdict.current)  # it was forced past
    if node.awaited_command:
        return Assignment(node, Actor.HUMAN, node.awaited_command)
    if node.stage:
        return Assignment(node, Actor.AGENT, f"gitloop complete {arguments} --stage {node.stage.partition(':')[0]}")
    if node.verb and node.status is Status.WAIT:
        return Assignment(node, Actor.HUMAN, f"gitloop {node.verb} {arguments}{_NEEDED.get(node.verb, '')}")
    at_pointer = f" --node {node.id}" if node.id == verdict.pointer else ""
    return Assignment(node, Actor.AGENT, f"gitloop complete {arguments}{at_pointer}")


def awaits_appraisal(verdict: ItemVerdict) -> bool:
    """Whether it is at a person's stage of a cycle."""
    node = assignment(verdict).node
    return bool(node and any(finding.rule == "awaiting-appraisal" for finding in node.findings))

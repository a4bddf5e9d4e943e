"""`next`: what an item needs now, and from whom."""

from typing import NamedTuple

from gitloop.verdict.result import ItemVerdict, NodeVerdict

_NEEDED = {"goal": " -m GOAL --criterion TEXT", "brief": " --question TEXT"}


class Assignment(NamedTuple):
    node: NodeVerdict | None
    actor: str
    """agent, human, or nobody when the item is over."""
    command: str


def assignment(verdict: ItemVerdict) -> Assignment:
    """The first unmet node behind the pointer, else the node at the pointer."""
    arguments = verdict.address.arguments
    if verdict.archived or not verdict.nodes:
        return Assignment(None, "nobody" if verdict.archived else "human", "")
    if verdict.findings:
        return Assignment(None, "agent", "")
    if not verdict.pointer:
        return Assignment(verdict.node(verdict.current), "agent", f"gitloop start {arguments}")
    node = next(iter(verdict.unmet(verdict.position)), verdict.nodes[verdict.position])
    if verdict.pointer == "escalated":
        return Assignment(node, "human", f"gitloop force {arguments} --to {node.id} --reason TEXT")
    if node.terminal:
        if verdict.complete:
            return Assignment(node, "nobody", "")
        node = verdict.node(verdict.current)  # it was forced past
    if node.awaited_command:
        return Assignment(node, "human", node.awaited_command)
    if node.stage:
        return Assignment(node, "agent", f"gitloop complete {arguments} --stage {node.stage.partition(':')[0]}")
    if node.verb and node.status == "wait":
        return Assignment(node, "human", f"gitloop {node.verb} {arguments}{_NEEDED.get(node.verb, '')}")
    at_pointer = f" --node {node.id}" if node.id == verdict.pointer else ""
    return Assignment(node, "agent", f"gitloop complete {arguments}{at_pointer}")

"""The JSON that programs read. Keys may be added here; none is renamed or removed."""

from collections.abc import Iterable
from typing import Any

from gitloop.errors import Finding
from gitloop.rules.ruling import Ruling
from gitloop.trust.base import Base
from gitloop.trust.layout import STATE
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import Artifact, ItemVerdict, NodeVerdict, Status

SCHEMA = 1
Json = dict[str, Any]


def findings_json(findings: Iterable[Finding]) -> list[Json]:
    return [finding._asdict() for finding in findings]


def policy_json(base: Base) -> Json:
    return {"from": base.policy_from, "signatures": base.policy.signatures, "enforce": base.policy.enforce}


def ruling_json(ruling: Ruling) -> Json:
    return {
        "rule": ruling.rule,
        "base": ruling.base.name,
        "policy": policy_json(ruling.base),
        "findings": findings_json(ruling.findings),
        "notices": findings_json(ruling.notices),
        "byReceipt": ruling.rests_on_receipts,
        "items": [item_json(item) for item in ruling.items],
    }


def item_json(item: ItemVerdict) -> Json:
    return {
        **summary_json(item),
        "statePath": f"{item.folder}/{STATE}",
        "stateFound": item.state_found,
        "findings": findings_json(item.findings),
        "notices": findings_json(item.notices),
        "nodes": [_node_json(node) for node in item.nodes],
    }


def summary_json(item: ItemVerdict) -> Json:
    return {
        "id": item.id,
        "loop": item.loop,
        "ok": item.complete,
        "landed": item.landed,
        "archived": {"outcome": item.archived} if item.archived else None,
        "phase": item.phase,
        "pointer": item.pointer,
        "currentNode": item.current,
        "waitsFor": assignment(item).actor,
    }


def next_json(item: ItemVerdict) -> Json:
    node, actor, command = assignment(item)
    if node:
        status = node.status
    elif item.findings:
        status = Status.BLOCK
    else:
        status = Status.PASS
    return {
        "item": item.id,
        "loop": item.loop,
        "phase": item.phase,
        "pointer": item.pointer,
        "node": node.id if node else None,
        "stage": (node.stage or None) if node else None,
        "cycle": None,
        "status": status,
        "actor": actor,
        "complete": item.complete,
        "description": node.description if node else "",
        "brief": [{"label": label, "text": text} for label, text in item.brief],
        "artifacts": [_artifact_json(artifact) for artifact in (node.artifacts if node else ())],
        "findings": findings_json(node.findings if node else item.findings),
        "notices": findings_json(item.notices),
        "command": command or None,
    }


def _node_json(node: NodeVerdict) -> Json:
    return {
        "id": node.id,
        "status": node.status,
        "findings": findings_json(node.findings),
        "note": node.note,
        "stage": node.stage or None,
        "forced": node.forced and not node.met,
        "retriable": node.retriable,
    }


def _artifact_json(artifact: Artifact) -> Json:
    return {"name": artifact.name, "path": artifact.path, "exists": artifact.exists, "sections": artifact.sections}

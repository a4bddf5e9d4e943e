"""`graph try`: what the working tree's hooks would say of an item, before they land. It decides nothing."""

from typing import NamedTuple

from gitloop.actions.workspace import Workspace
from gitloop.cache import Cache
from gitloop.errors import Finding
from gitloop.git.ancestry import next_parents
from gitloop.git.working_tree import WorkingTree
from gitloop.trust.base import has_policy, read_policy
from gitloop.trust.change import Change
from gitloop.trust.layout import Address
from gitloop.verdict.evaluation import run_gate
from gitloop.verdict.gates.context import Evaluation, GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.judge import Judge


class Trial(NamedTuple):
    node: str
    result: HookResult


def try_hooks(workspace: Workspace, address: Address) -> tuple[list[Trial], list[Finding]]:
    """Runs every `x-` exit hook of the item's loop, whatever the gates before it say. Entry hooks act, so none runs."""
    files, base = WorkingTree(workspace.repo), workspace.base
    if has_policy(files):
        base = base._replace(policy=read_policy(files, Cache(None)), policy_files=files)
    judge = Judge(Change(base, files, next_parents(workspace.repo)), Cache(None))
    evaluation = Evaluation(judge, judge.item(address))
    trials = [
        Trial(node.id, run_gate(call, GateContext(evaluation, node, call.params)))
        for node in evaluation.item.graph.nodes.values()
        for call in node.exit
        if call.is_teams
    ]
    return trials, evaluation.notices

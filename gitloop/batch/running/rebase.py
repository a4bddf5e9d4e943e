"""Puts a task's branch on today's base, and asks its goal again: tasks with no file in common can still clash."""

from pathlib import Path

from gitloop.actions.cycle_writer import CycleWriter
from gitloop.actions.cycles.validators import Results, validate
from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import call_agent, log_path
from gitloop.agents.selector import AgentSelector
from gitloop.errors import Refusal
from gitloop.formats.yaml import CONFLICT_MARKER
from gitloop.git.index import conflicts
from gitloop.git.writing import rebasing
from gitloop.git.writing.staging import stage
from gitloop.loops.cycles.model import FORGE
from gitloop.loops.task_loop import GOAL
from gitloop.runner.availability import require_available
from gitloop.runner.prompts import conflict_prompt
from gitloop.runner.step_tracker import Listeners
from gitloop.trust.charter import Charter
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.status import CycleStatus


def finish_rebase(workspace: Workspace, item: str, charter: Charter, agent: str, listeners: Listeners) -> None:
    """An agent resolves each conflict. If it cannot, the rebase is left as it stands, for a person."""
    repo = workspace.repo
    while rebasing.is_rebasing(repo):
        if paths := conflicts(repo):
            workspace.progress(f"resolving a conflict in {', '.join(paths)}")
            chosen = AgentSelector.load(repo, workspace.policy, agent).agent(FORGE, [charter.tasks[0].tier])
            asked = [f"{task.title}\n\n{task.prompt}" for task in charter.tasks]
            prompt = conflict_prompt(workspace.judge().catalog, item, asked, paths)
            before = _contents(repo.root, paths)
            listeners.on_call(chosen)
            answer = call_agent(chosen, repo, prompt, log_path(repo, item, "conflict"), _facts(item))
            listeners.on_answer(answer)
            after = _contents(repo.root, paths)
            require_available(answer, changed=after != before)
            left = [path for path in paths if after[path] == before[path] or CONFLICT_MARKER.search(after[path] or "")]
            if left or answer.failure:
                hint = f"resolve it in {repo.root}, run `git rebase --continue`, then `gitloop batch retry`"
                message = f"the rebase stopped at a conflict in {', '.join(left or paths)}"
                raise Refusal("merge-conflict", message, hint=hint, causes=tuple(filter(None, [answer.failure])))
            stage(repo, paths)
        rebasing.carry_on(repo)


def goal_results(workspace: Workspace, item: str) -> list[tuple[CycleStatus, Results]]:
    """Runs the goal of each of an item's tasks."""
    judge = workspace.judge()
    own = judge.item(Address(item))
    cycles = [CycleStatus(judge.change, own, node) for node in own.graph.nodes.values() if node.cycle]
    root, timeout = workspace.repo.root, workspace.policy.timeout
    return [(one, validate(one.cycle.output, one.outputs, root, timeout, workspace.progress)) for one in cycles]


def reopen_if_goal_fails(workspace: Workspace, item: str) -> bool:
    """A goal that fails becomes feedback, so the item cannot be approved until it passes."""
    for status, results in goal_results(workspace, item):
        if results.faults:
            raise Refusal("stage-unfinished", f"{GOAL} is not finished", causes=tuple(results.faults))
        if results.remarks:
            with workspace.lock(Address(item)):
                writer = CycleWriter(workspace, status)
                for remark in results.remarks:
                    writer.raised(remark, GOAL)
                writer.save()
            return True
    return False


def _facts(item: str) -> dict[str, str]:
    return {"item": item, "node": "rebase", "stage": "conflict"}


def _contents(root: str, paths: list[str]) -> dict[str, str | None]:
    files = {path: Path(root, path) for path in paths}
    return {path: file.read_text("utf-8", "replace") if file.is_file() else None for path, file in files.items()}

"""Puts a task's branch on today's base. An agent resolves the conflicts."""

from pathlib import Path

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import call_agent, log_path
from gitloop.agents.selector import AgentSelector
from gitloop.errors import Refusal
from gitloop.formats.yaml import CONFLICT_MARKER
from gitloop.git.index import conflicts
from gitloop.git.writing import rebasing
from gitloop.git.writing.staging import stage
from gitloop.loops.cycles.model import FORGE
from gitloop.runner.availability import require_available
from gitloop.runner.prompts import conflict_prompt
from gitloop.runner.step_tracker import Listeners
from gitloop.trust.charter import Charter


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


def _facts(item: str) -> dict[str, str]:
    return {"item": item, "node": "rebase", "stage": "conflict"}


def _contents(root: str, paths: list[str]) -> dict[str, str | None]:
    files = {path: Path(root, path) for path in paths}
    return {path: file.read_text("utf-8", "replace") if file.is_file() else None for path, file in files.items()}

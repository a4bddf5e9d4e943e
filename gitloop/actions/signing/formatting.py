"""Has the repository's own commit hook format what is staged, so that a person signs what will be committed."""

from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding
from gitloop.git.commit_hook import own_commit_hooks
from gitloop.git.index import staged_files, staged_tree, unstaged
from gitloop.git.writing.staging import stage
from gitloop.system import BEFORE_SIGNING
from gitloop.system.process import Outcome, run_command
from gitloop.trust.layout import is_managed

# Prettier changes some Markdown again in a second run, and in a third.
_MOST_RUNS = 4


def hooks_to_run(workspace: Workspace) -> list[str]:
    """None with nothing staged but gitloop's own files, so a reviewer runs no hook of someone else's branch."""
    if isinstance(workspace, CommitWorkspace):
        return []
    hooks = own_commit_hooks(workspace.repo)
    if hooks and not all(is_managed(workspace.policy, path) for path in staged_files(workspace.repo)):
        return hooks
    return []


def format_staged(workspace: Workspace) -> list[Finding]:
    """Runs the hook until it changes nothing. Gives a notice if it would refuse the commit, or change it again."""
    repo = workspace.repo
    wholly_staged = set(staged_files(repo)) - set(unstaged(repo))
    workspace.progress("running the commit hook, so that you sign what it will commit")
    tree = staged_tree(repo).oid
    for _ in range(_MOST_RUNS):
        outcome = _run_hook(workspace)
        # Some hooks rewrite a file and leave it to the person to stage.
        stage(repo, [path for path in unstaged(repo) if path in wholly_staged])
        before, tree = tree, staged_tree(repo).oid
        if tree == before:
            return _failure(outcome, workspace.policy.timeout)
    message = "the commit hook changes what is staged each time that it runs, which will void this signature"
    return [Finding("commit-hook", message, hint="commit first, and then sign")]


def _run_hook(workspace: Workspace) -> Outcome:
    command = ("git", "hook", "run", "--ignore-missing", "pre-commit")
    return run_command(command, workspace.repo.root, workspace.policy.timeout, env={BEFORE_SIGNING: "1"})


def _failure(outcome: Outcome, timeout: float) -> list[Finding]:
    """It is no refusal: a hook may fail only because it has no terminal or no ssh-agent here."""
    if outcome.code == 0:
        return []
    message = f"the commit hook {outcome.describe(timeout)}, and may not have formatted the files\n{outcome.tail()}"
    return [Finding("commit-hook", message.strip(), hint="mend that first, since an edit after signing voids it")]

"""`rename`."""

import sys

import click

from gitloop.actions.renaming.move import move_item
from gitloop.actions.renaming.plan import RenamePlan, plan_rename
from gitloop.cli.signer import ready_to_sign
from gitloop.cli.terminal import Reply, Terminal, command, yes_option
from gitloop.errors import Finding, GitloopError, as_command
from gitloop.git import branches
from gitloop.git.repository import Repository
from gitloop.report.data import findings_json
from gitloop.report.next_step import upcoming
from gitloop.report.renaming import rename_rows
from gitloop.report.text import problem_rows


@command("rename", "gitloop rename login sign-in")
@click.argument("item", metavar="OLD")
@click.argument("new")
@yes_option
def rename(terminal: Terminal, item: str, new: str, yes: bool) -> Reply:
    """Rename an item in flight. If it has records, a person signs."""
    workspace, branch = terminal.workspace(), terminal.repo.branch()
    plan = plan_rename(workspace, item, new)
    move_item(workspace, plan, _sign(terminal, plan, yes))

    now, notices = terminal.repo.branch(), _pushed_notices(terminal.repo, plan)
    if plan.dropped:
        message = "a commit with the old closing approval would read as a landing, if it came onto the base as it is"
        notices.append(Finding("history-unclear", message, hint="land this branch with a merge commit or a squash"))
    then = upcoming(workspace.judge(), plan.new)
    record = f"{plan.new.folder(workspace.policy)}/{plan.record.file_name}" if plan.record else None
    rows = [f"renamed {plan.old.item} to {plan.new.item}, and staged that"]
    if now != branch:
        rows.append(f"the branch is now {now}")
    data = {
        "item": plan.new.item,
        "former": plan.old.item,
        "branch": now,
        "record": record,
        "carried": [one.id for one in plan.carried],
        "dropped": [one.id for one in plan.dropped],
        "notices": findings_json(notices),
        "next": then.data,
    }
    return Reply(data, [*rows, *problem_rows([], notices), *then.rows])


def _sign(terminal: Terminal, plan: RenamePlan, yes: bool) -> dict[str, bytes]:
    if not (plan.session and plan.record):
        return {}
    # An agent may run this command without --yes, so a piped answer is no person's.
    if not (yes or sys.stdin.isatty()):
        message = f"{plan.old.item} has signed records, so a person signs its rename"
        raise GitloopError("needs-confirmation", message, hint="a person runs this at a terminal, or with --yes")
    rows = rename_rows(plan, plan.record.signer)
    terminal.confirm(rows, "Sign it?", yes)
    identity = ready_to_sign(terminal, plan.session.identity, rows)
    return identity.files([plan.record], plan.session.judge.verifier)[0]


def _pushed_notices(repo: Repository, plan: RenamePlan) -> list[Finding]:
    notices = []
    for remote in branches.remotes_having(repo, plan.old.branch):
        push = as_command("git", "push", "-u", remote, repo.branch() or "HEAD")
        delete = as_command("git", "push", remote, "--delete", plan.old.branch)
        hint = f"commit, and run {push}; when no one reviews the old branch any more, {delete}"
        notices.append(Finding("old-branch", f"{remote} still has {plan.old.branch}", hint=hint))
    return notices

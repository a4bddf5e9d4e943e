"""`uninstall`."""

import os
from collections.abc import Sequence

from gitloop.actions.workspace import setting_up
from gitloop.batch.landing.forget import forget_runs
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.install import git_hooks
from gitloop.install.clone_files import no_agent_running
from gitloop.install.removal import Removal
from gitloop.install.retirement import STEPS, Remaining, remaining_files
from gitloop.install.uninstall import clear_clone, policy_or_defaults
from gitloop.keys.identity import refuse_under_run
from gitloop.report.installation import installation_json, installation_rows
from gitloop.report.text import problem_rows


@command("uninstall", "gitloop uninstall")
def uninstall(terminal: Terminal) -> Reply:
    """Take gitloop out of this clone; say how to retire the policy."""
    repo = terminal.repo
    refuse_under_run(repo, "uninstall gitloop")
    policy = policy_or_defaults(repo)
    with setting_up(repo), no_agent_running(repo):
        done = forget_runs(repo, policy)
        hooks = git_hooks.uninstall(repo)
        done.add(clear_clone(repo, policy))
    remaining = remaining_files(repo, policy)

    rows = [*installation_rows(hooks), *_removal_rows(done, repo.root), *problem_rows(hooks.findings, hooks.notices)]
    data = {
        **installation_json(hooks),
        "removed": done.removed,
        "kept": [kept._asdict() for kept in done.kept],
        "remaining": [file._asdict() for file in remaining],
        "steps": STEPS if remaining else (),
    }
    return Reply(data, [*rows, *_retirement_rows(remaining, policy.spec_dir)], not hooks.findings)


def _removal_rows(done: Removal, root: str) -> list[str]:
    rows = [*(f"removed {what}" for what in done.removed), *(f"kept {what}: {why}" for what, why in done.kept)]
    return [row.replace(f" {root}{os.sep}", " ") for row in rows]


def _retirement_rows(remaining: Sequence[Remaining], spec_dir: str) -> list[str]:
    if not remaining:
        return []
    width = max(len(file.path) for file in remaining)
    return [
        "",
        "To retire the policy for everyone, keep to this order, as any check that still runs refuses its removal:",
        *(f"  {number}. {step}" for number, step in enumerate(STEPS, start=1)),
        *(f"       {file.path:<{width}}  {file.edit}" for file in remaining),
        f"{spec_dir}/ can stay, as the record of what was approved.",
    ]

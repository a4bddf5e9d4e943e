"""`agent install` and `agent uninstall`, and the help of `agent-hook`."""

import click

from gitloop.actions.workspace import setting_up
from gitloop.cli.agent_hook import run_agent_hook
from gitloop.cli.commands.hooks import remark_rows
from gitloop.cli.terminal import Reply, Terminal, command, common_options
from gitloop.errors import Finding
from gitloop.install.coding_agents import files as agent_files
from gitloop.report.data import findings_json

_name_argument = click.argument("name", type=click.Choice(list(agent_files.AGENTS), case_sensitive=False))


@click.group("agent")
@common_options()
def agent() -> None:
    """Teach a coding agent the process, or undo that."""


@command("install", "gitloop agent install claude", group=agent)
@_name_argument
def install(terminal: Terminal, name: str) -> Reply:
    """Write instructions, a skill and, for Claude Code, hooks."""
    with setting_up(terminal.repo):
        return _reply(name, *agent_files.install(terminal.workspace().repo, name))


@command("uninstall", "gitloop agent uninstall claude", group=agent)
@_name_argument
def uninstall(terminal: Terminal, name: str) -> Reply:
    """Take out what `agent install` wrote. Your own text and settings stay."""
    with setting_up(terminal.repo):
        return _reply(name, agent_files.uninstall(terminal.workspace().repo, name), [])


@click.command(
    "agent-hook",
    context_settings={"ignore_unknown_options": True},
    epilog="\b\nExample:\n  gitloop agent-hook stop < event.json",
)
@click.argument("arguments", nargs=-1, metavar="EVENT")
def agent_hook(arguments: tuple[str, ...]) -> None:
    """What Claude Code's hooks run.

    EVENT is session-start, pre-tool-use or stop. It reads the hook's JSON on stdin, and always exits 0.
    """
    run_agent_hook(arguments)


def _reply(name: str, changes: list[agent_files.Changed], notices: list[Finding]) -> Reply:
    rows = [f"{change.path}: {change.state}" for change in changes] or [f"nothing is installed for {name}"]
    rows += remark_rows([], notices)
    if any(change.state != "unchanged" for change in changes):
        rows.append('next: stage these, sign them off (`gitloop signoff -m "why"`) and commit')
    files = [change._asdict() for change in changes]
    return Reply({"agent": name, "files": files, "notices": findings_json(notices)}, rows)

"""`agent-hook`, for its help. A real call goes round click, in `gitloop.cli.main`."""

import click

from gitloop.cli.agent_hook import run_agent_hook


@click.command(
    "agent-hook",
    context_settings={"ignore_unknown_options": True},
    epilog="\b\nExample:\n  gitloop agent-hook stop < event.json",
)
@click.argument("arguments", nargs=-1, metavar="EVENT [AGENT]")
def agent_hook(arguments: tuple[str, ...]) -> None:
    """What a coding agent's hooks run.

    EVENT is session-start, pre-tool-use or stop. AGENT is claude, codex, copilot, cursor or gemini; without it, the
    input tells which. It reads the hook's JSON on stdin, and always exits 0.
    """
    run_agent_hook(arguments)

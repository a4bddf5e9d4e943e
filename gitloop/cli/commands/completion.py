"""`completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from gitloop.cli.terminal import Reply, Terminal, command

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@command("completion", "gitloop completion fish > ~/.config/fish/completions/gitloop.fish")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
def completion(terminal: Terminal, shell: str) -> Reply:
    """Print the script that completes commands and names in a shell.

    In ~/.bashrc: eval "$(gitloop completion bash)". In ~/.zshrc, after compinit, the same with zsh.
    """
    app = click.get_current_context().find_root().command
    script = _SHELLS[shell](app, {}, "gitloop", "_GITLOOP_COMPLETE").source()
    return Reply({"script": script}, script.splitlines())

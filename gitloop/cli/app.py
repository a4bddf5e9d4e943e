"""The command tree. A command's module is imported only when it is run, or listed."""

from importlib import import_module

import click

from gitloop import __version__
from gitloop.cli.terminal import common_options
from gitloop.errors import nearest
from gitloop.report.text import printable

# Each command, and the module of this package that has it.
_SECTIONS = {
    "Set-up": {
        "init": "init",
        "hooks": "hooks",
        "signers": "signers",
        "doctor": "doctor",
        "flow": "cycle",
        "agent": "agent",
    },
    "For anyone": {
        "start": "work",
        "next": "reading",
        "draft": "work",
        "complete": "complete",
        "run": "run",
        "repos": "work",
        "feedback": "feedback",
        "memory": "memory",
    },
    "For a person with a key": {
        **dict.fromkeys(("select", "approve", "reject", "attest", "signoff"), "decide"),
        **dict.fromkeys(("goal", "brief", "skip", "force", "cleanup"), "steer"),
        "cycle": "cycle",
        "land": "history",
        "batch": "batch",
    },
    "Reading": {
        "check": "check",
        "status": "reading",
        "log": "log",
        "report": "report",
        "graph": "graph",
        "audit": "history",
        "landed": "landed",
    },
    "Called by other programs": {"completion": "completion", "hook": "check", "agent-hook": "agent"},
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"gitloop.cli.commands.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"there is no command `{printable(args[0])}`; {nearest(args[0], list(_MODULES))}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            commands = [command for name in section if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<10}", c.get_short_help_str(66)) for c in commands])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="gitloop %(version)s")
@common_options()
def app() -> None:
    """Makes a team's process a property of its git repository.

    Begin with `gitloop init`. Exit status: 0 fine, 1 a gate or rule is unmet, 2 it could not run.
    """

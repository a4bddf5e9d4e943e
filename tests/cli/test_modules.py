"""Where each command's code is, and what the commit hook loads."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path

import click

from gitloop.cli import commands
from gitloop.cli.app import app

MODULES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def test_commands_and_modules_match_one_to_one():
    context = click.Context(app)
    names = app.list_commands(context)
    assert sorted(name.replace("-", "_") for name in names) == sorted(MODULES)
    for name in names:
        command = app.get_command(context, name)
        assert command.name == name
        assert command.callback.__module__ == f"{commands.__name__}.{name.replace('-', '_')}"


def test_no_commands_module_imports_anothers():
    for name in MODULES:
        source = Path(import_module(f"{commands.__name__}.{name}").__file__).read_text()
        statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
        assert [line for line in map(ast.unparse, statements) if commands.__name__ in line or "from ." in line] == []

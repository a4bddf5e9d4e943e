"""Where each command's code is, and what the commit hook loads."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path

import click

from gitloop.cli import commands
from gitloop.cli.app import app

MODULES = [module.name for module in pkgutil.iter_modules(commands.__path__)]
SLOW_LIBRARIES = {
    "click",
    "yaml",
    "markdown_it",
    "wcmatch",
    "dulwich",
    "frontmatter",
    "msgspec",
    "ulid",
    "cryptography",
}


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


def test_the_usual_commit_imports_no_slow_library(repo):
    repo.open_for_code()
    # With -E, Python would ignore PYTHONPROFILEIMPORTTIME.
    repo.replace(".git/hooks/pre-commit", '"$python" -E -P -m', '"$python" -P -m')

    def libraries_of_a_commit(code):
        repo.write("src/app.py", code)
        repo.git("add", "-A")
        log = repo.git("commit", "-q", "-m", "Work", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
        modules = {row.rpartition("|")[2].strip() for row in log.splitlines()}
        assert "gitloop.rules.commit" in modules
        return {module.partition(".")[0] for module in modules} & SLOW_LIBRARIES

    repo.remove(".git/gitloop/cache")
    assert "yaml" in libraries_of_a_commit("cold = True\n")
    assert libraries_of_a_commit("warm = True\n") == set()

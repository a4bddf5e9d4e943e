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


def libraries_of_a_commit(repo):
    # With -E, Python would ignore PYTHONPROFILEIMPORTTIME.
    repo.write(".git/hooks/pre-commit", repo.read(".git/hooks/pre-commit").replace('"$python" -E -P', '"$python" -P'))
    log = repo.git("commit", "-q", "-am", "Work", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    modules = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    assert "gitloop.rules.commit" in modules
    return {module.partition(".")[0] for module in modules} & SLOW_LIBRARIES


def test_the_usual_commit_imports_no_slow_library(repo):
    repo.open_for_code()
    repo.remove(".git/gitloop/cache")
    repo.write("src/app.py", "cold = True\n")
    assert "yaml" in libraries_of_a_commit(repo)
    repo.write("src/app.py", "warm = True\n")
    assert libraries_of_a_commit(repo) == set()


def test_a_signoff_on_the_base_imports_only_what_reads_and_verifies_its_records(repo):
    repo.write("src/app.py", "small = True\n")
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "A small change", "--yes")
    assert libraries_of_a_commit(repo) == {"yaml", "cryptography"}

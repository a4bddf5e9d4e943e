"""The reference pages against the source."""

import ast
import re
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from gitloop.cli.app import app
from gitloop.trust.config import _SETTINGS
from tests.support.sandbox import Repo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TOP_FOLDERS = ("gitloop", "tests", "demo", "graphs", "templates", "githooks")


def page(name):
    return (ROOT / "docs" / name).read_text()


def first_cells(name):
    return re.findall(r"(?m)^\| `([^`]+)` \|", page(name))


def rule_ids():
    """Every literal that the source gives to a parameter named `rule`, itself or by a constant."""
    nodes = [node for path in (ROOT / "gitloop").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    takers = {(name, 0) for name in ("Finding", "GitloopError", "InputError", "Refusal")}
    given = []
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        names = [argument.arg for argument in function.args.args if argument.arg != "self"]
        if "rule" in names:
            takers.add((function.name, names.index("rule")))
            defaults = zip(reversed(names), reversed(function.args.defaults), strict=False)
            given += [value for name, value in defaults if name == "rule"]
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        given += [value for index, value in enumerate(call.args) if (name, index) in takers]
        given += [keyword.value for keyword in call.keywords if keyword.arg == "rule"]
    values = [branch for v in given for branch in ((v.body, v.orelse) if isinstance(v, ast.IfExp) else (v,))]
    assigned = (node for node in nodes if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name))
    constants = {node.targets[0].id: node.value for node in assigned if node.targets[0].id.isupper()}
    values = [constants.get(value.id) if isinstance(value, ast.Name) else value for value in values]
    return {value.value for value in values if isinstance(value, ast.Constant) and isinstance(value.value, str)}


def commands(group=app, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]


def test_the_rules_page_has_each_rule_id_once_and_no_other():
    listed = first_cells("reference/rules.md")
    assert set(listed) == rule_ids()
    assert len(listed) == len(set(listed))


def test_the_cli_page_has_every_command_and_option():
    rows, missing = first_cells("reference/commands.md"), []
    for name, command in commands():
        if not any(f"{row} ".startswith(f"{name} ") for row in rows):
            missing.append(name)
        for option in (p for p in command.params if isinstance(p, click.Option) and not p.hidden):
            if not any(re.search(rf"(?<![\w-]){flag}(?![\w-])", page("reference/commands.md")) for flag in option.opts):
                missing.append(f"{name} {option.opts[0]}")
    assert missing == []


def test_the_formats_page_has_every_config_key():
    assert set(_SETTINGS) - set(first_cells("reference/formats.md")) == set()


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert "docs/README.md" in links(PAGES[0])
    assert set(PAGES[1:]) - {index.parent / link for link in links(index)} == {index}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_relative_links_resolve(path):
    for link in links(path):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], link


def links(path):
    tokens = [child for token in MarkdownIt("js-default").parse(path.read_text()) for child in token.children or ()]
    return [token.attrs["href"] for token in tokens if token.type == "link_open" and ":" not in token.attrs["href"]]


def test_every_command_of_getting_started_runs(sandbox):
    with (sandbox.root / "home/.gitconfig").open("a") as config:
        config.write("[user]\nname = Alice\nemail = alice@example.com\n")
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page("getting-started.md"))
    # `sh -e` overlooks a failure on the left of `&&`.
    output = Repo(sandbox, sandbox.root).run("sh", "-ec", "".join(blocks).replace(" && ", "\n"))
    assert "[code-before-gate]" in output.text
    items = Repo(sandbox, sandbox.root / "hello").json("status")["items"]
    assert [item["landed"] for item in items] == [True] * 5


def test_the_readmes_first_change_lands(sandbox):
    repo = sandbox.empty()
    repo.write("test_shop.py", "def test_it():\n    assert sum([1]) == 1\n")
    repo.write(".gitignore", "__pycache__/\n")
    repo.commit()
    block = PAGES[0].read_text().partition("## Your first reviewed change")[2].split("```")[1]
    init, adopt, start, sign_spec, sign_change, land = (row.split("  #")[0] for row in block.splitlines()[2:])

    def type_in(*commands):
        for command in commands:
            repo.run("sh", "-ec", command.replace("gitloop approve", "gitloop approve --yes"))

    type_in(init.replace("--passkey", "--unattended-key"), adopt, start)
    repo.write("docs/specs/lockout/spec.md", "# Lockout\nR1. It locks.\n- [ ] Write `auth.py` (R1)\n")
    type_in(sign_spec)
    repo.write("auth.py", "LIMIT = 5\n")
    repo.replace("docs/specs/lockout/spec.md", "[ ]", "[x]")
    repo.commit()
    type_in(sign_change, land)
    assert repo.git("show", "main:auth.py").out == "LIMIT = 5\n"


def test_every_file_that_the_architecture_page_names_exists():
    files = [
        f"/{path.relative_to(ROOT)}" + "/" * path.is_dir() for top in TOP_FOLDERS for path in (ROOT / top).rglob("*")
    ]
    files += [f"/{top}/" for top in TOP_FOLDERS]
    named = set(re.findall(r"`([a-z_/]+(?:\.py|/))`", page("architecture.md"))) - {"gitloop/shipped/"}
    assert len(named) > 50
    assert {name for name in named if not any(file.endswith(f"/{name}") for file in files)} == set()

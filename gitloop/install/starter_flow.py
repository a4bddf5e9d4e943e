"""`flow add`: puts a shipped flow among the policy's definitions."""

import os

from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError, Refusal, nearest
from gitloop.formats.placeholders import fill
from gitloop.formats.text import fence_for
from gitloop.git.sparse import is_left_out
from gitloop.git.working_tree import WorkingTree
from gitloop.limits import DATA_BYTES
from gitloop.resources import shipped
from gitloop.trust.base import has_policy, read_policy
from gitloop.trust.policy import CONFIG_PATH


def starters() -> list[str]:
    return sorted(path.name for path in (shipped("templates") / "flows").iterdir())


def add_flow(
    workspace: Workspace, name: str, tests: tuple[str, ...], linters: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """The files written, and the commands that became validators. With no `tests`, the policy's are taken."""
    tree = WorkingTree(workspace.repo)
    if name not in starters():
        raise GitloopError("unknown-loop", f"no flow `{name}` is shipped", hint=nearest(name, starters()))
    if not has_policy(tree):
        raise GitloopError("no-policy", f"there is no {CONFIG_PATH} here", hint="run `gitloop init`")
    policy = read_policy(tree, workspace.cache)
    tests, linters = tests or policy.tests, linters or _usual_linters(tree)
    if not tests:
        raise GitloopError("usage", "the policy names no tests to converge against", hint='give --test "pytest -q"')
    if bad := [command for command in (*tests, *linters) if not command.strip() or "\n" in command.strip()]:
        raise GitloopError("usage", f"a validator is one line, and `{bad[0]}` is not", hint="put it in a script")
    source = shipped("templates") / "flows" / name
    blocks = {
        "tests": _validators("tests", tests, "The tests fail."),
        "linters": _validators("lint", linters, "The linter objects."),
    }
    files = {
        f"{policy.cycles_dir}/{path.relative_to(source)}": fill(path.read_text(encoding="utf-8"), blocks)
        for path in sorted(source.rglob("*.md"))
    }
    there = [path for path in files if os.path.lexists(tree.locate(path)) or is_left_out(workspace.repo, path)]
    # Some of the files, each just as it would be written, are what an interrupted `flow add` leaves.
    edited = [path for path in there if workspace.read(path) != files[path].encode(errors="replace")]
    taken = there if len(there) == len(files) else edited
    if taken:
        raise Refusal("flow-exists", f"{taken[0]} is already there, so nothing was written", hint="edit it instead")
    for path, text in files.items():
        workspace.write(path, text.encode(errors="replace"))
    return [*files], [*tests, *linters]


def _validators(name: str, commands: tuple[str, ...], meaning: str) -> str:
    """In a fence, or a Markdown formatter would take a command's `*` and `_` for emphasis and rewrite them."""
    if not commands:
        return ""
    text = "validators:\n"
    for number, command in enumerate(commands, start=1):
        validator = f"{name}-{number}" if len(commands) > 1 else name
        text += f"  - id: {validator}\n    command: {command.strip()}\n    failure-means: {meaning}\n    output: text\n"
    fence = fence_for(text)
    return f"\n{fence}text\n{text}{fence}\n"


def _usual_linters(tree: WorkingTree) -> tuple[str, ...]:
    """Those that the repository's own files show it to use."""
    signs = (
        ("ruff.toml", b"", "ruff check --no-cache"),
        (".ruff.toml", b"", "ruff check --no-cache"),
        ("pyproject.toml", b"[tool.ruff", "ruff check --no-cache"),
        ("package.json", b'"lint":', "npm run --silent lint"),
        ("go.mod", b"", "go vet ./..."),
        ("Cargo.toml", b"", "cargo clippy --quiet -- -D warnings"),
    )
    found = []
    for path, sign, command in signs:
        data = tree.read(path, DATA_BYTES)
        if data is not None and sign in data and command not in found:
            found.append(command)
    return tuple(found)

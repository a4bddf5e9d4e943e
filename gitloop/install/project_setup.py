"""What a project's lock files say about preparing a fresh worktree: the `setup` and `copy` that `init` proposes."""

import re
from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.trust.policy import CONFIG_PATH


class Installer(NamedTuple):
    lock_file: str
    language: str
    command: str
    """It installs what the lock file says, and never rewrites it."""
    runner: str = ""
    """What starts a program in the environment that it makes, where a bare name would not find that."""


# Of two for one language in one folder, the first is taken.
_INSTALLERS = (
    Installer("pnpm-lock.yaml", "js", "pnpm install --frozen-lockfile", "pnpm exec "),
    Installer("bun.lock", "js", "bun install --frozen-lockfile", "bun run "),
    Installer("bun.lockb", "js", "bun install --frozen-lockfile", "bun run "),
    Installer("yarn.lock", "js", "yarn install --frozen-lockfile", "yarn run "),
    Installer("package-lock.json", "js", "npm ci", "npx "),
    Installer("npm-shrinkwrap.json", "js", "npm ci", "npx "),
    Installer("deno.lock", "js", "deno install --frozen"),
    Installer("uv.lock", "python", "uv sync --locked", "uv run "),
    Installer("poetry.lock", "python", "poetry install --no-interaction", "poetry run "),
    Installer("pdm.lock", "python", "pdm sync", "pdm run "),
    Installer("Pipfile.lock", "python", "pipenv sync --dev", "pipenv run "),
    Installer("pixi.lock", "python", "pixi install --locked", "pixi run "),
    Installer("Gemfile.lock", "ruby", "BUNDLE_FROZEN=true bundle install", "bundle exec "),
    Installer("composer.lock", "php", "composer install --no-interaction", "vendor/bin/"),
    Installer("mix.lock", "elixir", "mix deps.get --check-locked"),
    Installer("Cargo.lock", "rust", "cargo fetch --locked"),
    Installer("go.sum", "go", "go mod download"),
)
_LATER_YARN = "yarn install --immutable"
_INSTALLED_PROGRAMS = {
    "js": r"jest|vitest|mocha|ava|tsc|eslint|playwright",
    "python": r"pytest|python[\d.]*|tox|nox|mypy|ruff",
    "ruby": r"rspec|rake|rubocop",
    "php": r"phpunit|pest",
}
_LOCAL_SETTINGS = (".env", ".env.local", ".env.test", ".env.test.local")

"""Names, or globs of names. When one of these changes, a worktree is set up again."""


class Proposal(NamedTuple):
    setup: list[str]
    copy: list[str]
    notices: list[Finding]


def propose(repo: Repository, tests: Sequence[str]) -> Proposal:
    """From the root's lock files, and for a language that has none there, from those one folder down."""
    found = _installers(repo)
    setup = [f"cd {quote(f'./{folder}')} && {one.command}" if folder else one.command for folder, one in found]
    folders = dict.fromkeys(["", *(folder for folder, _ in found)])
    settings = [str(Path(folder, name)) for folder in folders for name in _LOCAL_SETTINGS]
    copy = sorted(WorkingTree(repo).ignored([path for path in settings if Path(repo.root, path).is_file()]))
    notices = [_bare_program(test, one) for folder, one in found for test in tests if not folder]
    return Proposal(setup, copy, list(filter(None, notices)))


def _installers(repo: Repository) -> list[tuple[str, Installer]]:
    """Each with its folder. A lock file that git ignores is not in a fresh worktree."""
    places = [f":(top,glob){folder}{one.lock_file}" for one in _INSTALLERS for folder in ("", "*/")]
    listed = set(repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *places))
    folders = sorted({path.rpartition("/")[0] for path in listed})
    chosen: dict[tuple[str, str], Installer] = {}
    for folder in filter(_may_be_a_project, folders):
        for installer in _INSTALLERS:
            path = str(Path(folder, installer.lock_file))
            if path in listed and ("", installer.language) not in chosen:
                chosen.setdefault((folder, installer.language), _for_its_version(installer, Path(repo.root, path)))
    return [(folder, installer) for (folder, _), installer in chosen.items()]


def _may_be_a_project(folder: str) -> bool:
    is_plain_name = re.fullmatch(r"(?:\w[\w .-]*)?", folder) is not None
    return is_plain_name and folder not in ("docs", "example", "examples", "fixtures", "vendor")


def _for_its_version(installer: Installer, lock_file: Path) -> Installer:
    """Yarn 2 renamed the option, and its lock files have this key."""
    if installer.lock_file == "yarn.lock" and lock_file.is_file() and b"\n__metadata:" in lock_file.read_bytes():
        return installer._replace(command=_LATER_YARN)
    return installer


def _bare_program(test: str, installer: Installer) -> Finding | None:
    """A program from the PATH is missing in a fresh worktree, or, in an editable install, tests the main checkout."""
    programs = _INSTALLED_PROGRAMS.get(installer.language)
    if not (programs and installer.runner and re.match(rf"(?:{programs})(?:\s|$)", test)):
        return None
    message = f"`{test}` would not use what `{installer.command}` installs in a fresh worktree"
    return Finding(
        "tests-outside-setup", message, hint=f"write `{installer.runner}{test}` under `tests` in {CONFIG_PATH}"
    )

"""A lock file follows its manifest: whoever may change the one may change the other."""

from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join
from typing import NamedTuple


class _Tool(NamedTuple):
    manifests: tuple[str, ...]
    locks: tuple[str, ...]
    roots: tuple[str, ...] = ()
    """The files that mark a workspace's root, where one lock file serves the manifests below."""


_NODE = ("package.json", "pnpm-workspace.yaml", "deno.json", "deno.jsonc")
_NODE_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb")
_PYTHON = ("pyproject.toml", "pixi.toml")
_TOOLS = (
    _Tool(_NODE, (*_NODE_LOCKS, "deno.lock"), _NODE),
    _Tool(_PYTHON, ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pixi.lock"), _PYTHON),
    _Tool(("Pipfile",), ("Pipfile.lock",)),
    _Tool(("requirements.in",), ("requirements.txt",)),
    _Tool(("Cargo.toml",), ("Cargo.lock",), ("Cargo.toml",)),
    _Tool(("go.mod",), ("go.sum",)),
    _Tool(("go.mod", "go.work"), ("go.work.sum",), ("go.work",)),
    _Tool(("Gemfile", "*.gemspec"), ("Gemfile.lock",), ("Gemfile",)),
    _Tool(("composer.json",), ("composer.lock",)),
    _Tool(("mix.exs",), ("mix.lock",), ("mix.exs",)),
    _Tool(("pubspec.yaml",), ("pubspec.lock",), ("pubspec.yaml",)),
    _Tool(("Package.swift",), ("Package.resolved",)),
    _Tool(("Podfile",), ("Podfile.lock",)),
    _Tool(("build.gradle", "build.gradle.kts"), ("gradle.lockfile",)),
    _Tool(("*.csproj", "*.fsproj"), ("packages.lock.json",)),
    _Tool(("flake.nix",), ("flake.lock",)),
    _Tool(("Chart.yaml",), ("Chart.lock",)),
)
_TOOL_OF_LOCK = {lock: tool for tool in _TOOLS for lock in tool.locks}
LOCK_FILES = tuple(_TOOL_OF_LOCK)
_MANIFEST_NAMES = frozenset(name for tool in _TOOLS for name in tool.manifests)
_MANIFEST_SUFFIXES = tuple(name.removeprefix("*") for name in _MANIFEST_NAMES if name.startswith("*"))


def is_lock_file(path: str) -> bool:
    return basename(path) in _TOOL_OF_LOCK


def lock_files_of(may_change: Callable[[str], bool], paths: Collection[str]) -> list[str]:
    """The lock files among a repository's `paths` that follow a manifest which `may_change`."""
    present = frozenset(paths)
    locks = sorted(filter(is_lock_file, present))
    if not locks:
        return []
    manifests = [path for path in present if _is_a_manifest(basename(path)) and may_change(path)]
    return [lock for lock in locks if any(_follows(lock, manifest, present) for manifest in manifests)]


def _is_a_manifest(name: str) -> bool:
    return name in _MANIFEST_NAMES or name.endswith(_MANIFEST_SUFFIXES)


def _follows(lock: str, manifest: str, present: Collection[str]) -> bool:
    """It is beside the manifest, or at the root of a workspace above it with no lock file between the two."""
    tool, root, folder = _TOOL_OF_LOCK[basename(lock)], dirname(lock), dirname(manifest)
    if not any(fnmatchcase(basename(manifest), name) for name in tool.manifests):
        return False
    if folder == root:
        return True
    while folder != root:
        if not folder or any(join(folder, name) in present for name in tool.locks):
            return False
        folder = dirname(folder)
    return any(join(root, name) in present for name in tool.roots)

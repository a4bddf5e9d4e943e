"""What tools leave in a working tree. While it is untracked, it is no part of anyone's change."""

import re
from collections.abc import Sequence
from itertools import takewhile

from gitloop.git.snapshot import Snapshot

# No name here is one that a project would give to its source, as it might `build`, `dist`, `target` or `coverage`.
_NAMES = (
    # Python
    r"__pycache__|[^/]+\.py[co]|[^/]+\.egg-info|\.eggs|\.venv|\.tox|\.nox|\.hypothesis|\.ipynb_checkpoints|htmlcov",
    r"\.(pytest|mypy|ruff|import_linter)_cache|\.dmypy\.json|\.pytype|\.pyre|\.coverage(\.[^/]+)?",
    # JavaScript
    r"node_modules|\.pnpm-store|\.nyc_output|\.(eslint|stylelint)cache|[^/]+\.tsbuildinfo",
    r"\.(next|nuxt|svelte-kit|turbo|parcel-cache)|(npm|pnpm|yarn)-(debug|error)\.log",
    # Other languages
    r"\.gradle|\.terraform|\.dart_tool|\.zig-cache|\.stack-work|\.direnv|\.phpunit(\.result)?\.cache",
    # File managers, editors and merge tools
    r"\.DS_Store|Thumbs\.db|desktop\.ini|nohup\.out",
    r"\.[^/]+\.sw[a-p]|[^/]+~|#[^/]+#|\.#[^/]+|[^/]+\.(orig|rej)",
    # Coding agents' own state
    r"\.aider\.(chat\.history\.md|input\.history|llm\.history|tags\.cache\.v\d+)|CLAUDE\.local\.md",
    r"\.claude/(settings\.local\.json|worktrees)|\.codex/(sessions|log)|\.gemini/tmp|\.serena/cache",
    # Secrets
    r"\.env[^/]*",
)
_LITTER = rf"(?:^|/)(?:{'|'.join(_NAMES)})(?:/|\Z)"
_ENV_TEMPLATE = r"\.env.*\.(example|sample|template|dist)"
_WILDCARDS = frozenset("*?{")


def is_litter(path: str) -> bool:
    """Whether a path is, or is inside, something that a tool leaves. Ask it only of a file that git does not track."""
    return re.search(_LITTER, path) is not None  # compiled on first use, which the commit hook never makes


def is_env_template(path: str) -> bool:
    """Such a file is left out like any `.env*`, but its author may well have meant it to be committed."""
    folder, _, name = path.rpartition("/")
    return re.fullmatch(_ENV_TEMPLATE, name) is not None and not is_litter(folder)


def untracked_work(snapshot: Snapshot, patterns: Sequence[str] = ()) -> frozenset[str]:
    """The untracked files but for litter. What one of `patterns` spells out, with no wildcard, is not litter."""
    return frozenset(path for path in snapshot.untracked() if not is_litter(path) or _is_named(path, patterns))


def _is_named(path: str, patterns: Sequence[str]) -> bool:
    for pattern in patterns:
        names = pattern.removeprefix("./").strip("/").split("/")
        spelled_out = "/".join(takewhile(_WILDCARDS.isdisjoint, names))
        if path == spelled_out:
            return True
        if path.startswith(f"{spelled_out}/") and not is_litter(path.removeprefix(f"{spelled_out}/")):
            return True
    return False

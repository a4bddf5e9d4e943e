"""Gives a repository `make check`, without harming a Makefile that is there."""

import contextlib
import os
import re
from glob import glob
from pathlib import Path
from typing import NamedTuple

from gitloop.actions.run_tests import RUNNING
from gitloop.errors import Finding, InputError
from gitloop.git.snapshot import Snapshot
from gitloop.git.working_tree import WorkingTree
from gitloop.limits import DATA_BYTES
from gitloop.trust.set_up import MAKEFILES

_MARK = "# >>> gitloop >>>"

# The recipe follows `;`, so it needs no tab and no .RECIPEPREFIX. It hangs on `check` as an order-only
# prerequisite, which leaves that target's own recipe, `$^` and `$<` alone.
_BLOCK = rf"""{_MARK}
# `make check` judges this branch and runs the policy's tests; `make check BASE=REF` names the base.
GITLOOP ?= gitloop
gitloop_goal := $(.DEFAULT_GOAL)
gitloop_base = $(if $(findstring command line,$(origin BASE)),$(BASE))
gitloop_rule = $(if $(gitloop_base),--base '$(subst ','\'',$(gitloop_base))',--merge)
.PHONY: {{phony}}
check{{colons}} | gitloop-check
gitloop-check: ; $(if $({RUNNING}),@:,$(GITLOOP) check --run $(gitloop_rule))
.DEFAULT_GOAL := $(gitloop_goal)
# <<< gitloop <<<
"""


class PlannedFile(NamedTuple):
    """The file to write, by its path from the root, and all that it will hold."""

    path: str
    data: bytes


def plan_makefile(tree: WorkingTree) -> PlannedFile | Finding | None:
    """What to write; or why nothing can be; or None, if the block is there."""
    root = Path(tree.repo.root)
    present = os.listdir(root)  # as spelt on the disk, which may not tell `makefile` from `Makefile`
    name = next((name for name in MAKEFILES if name in present), None)
    if name is None:
        return PlannedFile(MAKEFILES[-1], _block("").encode())
    path = root / name
    if not path.is_file():
        return _left_alone(name, "is not a file")
    data = path.read_bytes()
    if _MARK.encode() in data:
        return None
    if tree.ignored([name]):
        return _left_alone(name, "is ignored by git, as a generated file is")
    block = _block(_with_includes(root, path, set()))
    if path.is_symlink():
        # What it points to may serve other projects. make reads GNUmakefile first.
        if name == MAKEFILES[0]:
            return _left_alone(name, "is a link")
        return PlannedFile(MAKEFILES[0], f"include {name}\n\n{block}".encode())
    return PlannedFile(name, _appended(data, block))


def makefiles_with_block(files: Snapshot) -> dict[str, bool]:
    """By name, whether the file holds more than gitloop's block."""
    texts: dict[bytes, str] = {}  # by content, since a disk may not tell `makefile` from `Makefile`
    for name in MAKEFILES:
        with contextlib.suppress(InputError):
            texts[files.read(name, DATA_BYTES) or b""] = name
    block = re.compile(rb"(?s)%b.*# <<< gitloop <<<" % _MARK.encode())
    return {name: bool(block.sub(b"", text).strip()) for text, name in texts.items() if block.search(text)}


def _appended(data: bytes, block: str) -> bytes:
    # The blank line also ends a last line that a backslash continues.
    if data.endswith(b"\n"):
        block = f"\n{block}"
    elif data:
        block = f"\n\n{block}"
    if b"\r\n" in data:
        block = block.replace("\n", "\r\n")
    return data + block.encode()


def _block(makefile: str) -> str:
    """make refuses a target that has both `:` and `::` rules, and skips the pattern rules of a phony one."""
    rules = re.findall(r"(?m)^(?!\t)([^#:=\n]*)(::?)(?![:=])(?![^;\n]*=)", makefile)
    own = [colons for targets, colons in rules if "check" in _expanded(targets, makefile).split()]
    made_elsewhere = own or any("%" in targets.split() for targets, _ in rules)
    return _BLOCK.format(phony="gitloop-check" if made_elsewhere else "check gitloop-check", colons=max([":", *own]))


def _expanded(words: str, makefile: str) -> str:
    """Words with their plain variables filled in. Asking make would run the Makefile's `$(shell …)` calls."""

    def value(found: re.Match[str]) -> str:
        return " ".join(re.findall(rf"(?m)^ *{found[1]}[ \t]*[:?+]*=[ \t]*([^#\n]*)", makefile)).strip()

    return re.sub(r"\$[({](\w+)[)}]", value, words)


def _with_includes(root: Path, path: Path, seen: set[Path]) -> str:
    if path.resolve() in seen or not path.is_file():
        return ""
    seen.add(path.resolve())
    text = os.fsdecode(path.read_bytes()).replace("\r\n", "\n").replace("\\\n", " ")
    lines = re.findall(r"(?m)^ *[-s]?include[ \t]+([^#\n]+)", text)
    patterns = [word for line in lines for word in re.sub(r"\$\(wildcard |\)", " ", _expanded(line, text)).split()]
    included = [root / name for pattern in patterns for name in sorted(glob(pattern, root_dir=root))]
    return "\n".join([text, *(_with_includes(root, other, seen) for other in included)])


def _left_alone(name: str, why: str) -> Finding:
    hint = "have its `check` target run `gitloop check --run --merge`"
    return Finding("makefile-unchanged", f"{name} {why}, so it is left as it is", name, hint=hint)

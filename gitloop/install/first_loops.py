"""The settings with which `init` chooses a new policy's loops, and the layout that a repository seems to have."""

import re
from typing import NamedTuple

from gitloop.errors import Finding, GitloopError
from gitloop.formats.yaml_writing import dump_entry, dump_inline
from gitloop.git.snapshot import Snapshot
from gitloop.loops.catalog import Catalog, shipped_loop
from gitloop.trust.layout import FEATURE_NUMBER
from gitloop.trust.policy import CONFIG_PATH, DEFAULT_LOOP, LAYOUT_DIRS, Layout, Policy

_BESIDE_A_LAYOUT = "docs/gitloop"
_EARLY_SPEC_KIT = ".specify/specs"


class FoundLayout(NamedTuple):
    layout: Layout
    folder: str

    @property
    def settings(self) -> list[str]:
        is_usual = self.folder == LAYOUT_DIRS[self.layout]
        return [f"layout: {self.layout}", *([] if is_usual else [f"layoutDir: {self.folder}"])]

    @property
    def notice(self) -> Finding:
        lines = " and ".join(f"`{line}`" for line in self.settings)
        message = f"{self.folder}/ looks like {self.layout}'s, and the policy does not gate it"
        return Finding(
            "layout-found", message, hint=f"to gate those specs where they are, add {lines} to {CONFIG_PATH}"
        )


def found_layouts(files: Snapshot) -> list[FoundLayout]:
    """Each by its tool's own folder. Anyone may have a `specs/`, so spec-kit's must hold a numbered feature."""
    found = []
    features = [folder for folder in (LAYOUT_DIRS[Layout.SPEC_KIT], _EARLY_SPEC_KIT) if _has_feature(files, folder)]
    if features or files.folders(".specify"):
        found.append(FoundLayout(Layout.SPEC_KIT, next(iter(features), LAYOUT_DIRS[Layout.SPEC_KIT])))
    for layout in (Layout.OPENSPEC, Layout.KIRO):
        parent, _, name = LAYOUT_DIRS[layout].partition("/")
        if name in files.folders(parent):
            found.append(FoundLayout(layout, LAYOUT_DIRS[layout]))
    return found


def _has_feature(files: Snapshot, folder: str) -> bool:
    numbered = (name for name in files.folders(folder) if re.match(FEATURE_NUMBER, name))
    return any("spec.md" in files.files(f"{folder}/{name}") for name in numbered)


def loop_settings(files: Snapshot, loops: tuple[str, ...], layout: Layout | None) -> dict[str, str]:
    """For the config's placeholders. The first loop is the default, and anyone may start the others too."""
    catalog = Catalog(Policy(layout=layout), files)
    for name in loops:
        if name != layout and name in {*Layout}:
            raise GitloopError("usage", f"`{name}` is the loop of a layout", hint=f"give --layout {name}")
    names = list(dict.fromkeys(map(catalog.resolve, loops)))
    default, *others = names or [shipped_loop(layout) if layout else DEFAULT_LOOP]
    return {
        "specDir": _BESIDE_A_LAYOUT if layout else Policy().spec_dir,
        "defaultLoop": dump_inline(default),
        "freeLoops": dump_entry("freeLoops", others),
        "layout": _layout_lines(files, layout) if layout else "",
    }


def _layout_lines(files: Snapshot, layout: Layout) -> str:
    usual = FoundLayout(layout, LAYOUT_DIRS[layout])
    found = next((one for one in found_layouts(files) if one.layout is layout), usual)
    comment = f"# The specs in {found.folder}/ are gated where they are. Their records are kept in specDir."
    return "".join(f"{line}\n" for line in (comment, *found.settings))

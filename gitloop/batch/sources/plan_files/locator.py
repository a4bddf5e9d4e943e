"""Which of the repository's paths a plan means by each that it names."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from posixpath import basename, dirname, splitext

from gitloop.loops.task_files import EVERYTHING
from gitloop.markdown.named_paths import USUAL_DOCUMENTS, NamedPath, PathKind
from gitloop.markdown.path_resolver import PathResolver, folders_of

_SPEC_DOCUMENTS = (
    *("spec.md", "plan.md", "research.md", "data-model.md", "quickstart.md"),
    *("requirements.md", "bugfix.md", "design.md", "proposal.md", "tasks.md"),
)


class Locator:
    """What is on the base, and what the plan's tasks put beside it."""

    def __init__(self, resolver: PathResolver, plan: str, named: Iterable[NamedPath]) -> None:
        self._resolver = resolver
        self._plan = plan
        self._planned: dict[str, set[str]] = defaultdict(set)
        self._top_folders: set[str] = set()
        for one in named:
            if one.has_slash and one.kind in (PathKind.FILE, PathKind.FOLDER):
                self._planned[basename(one.path)].add(resolver.placed(one.path))
                self._top_folders.add(one.path.partition("/")[0])
        self._nested_extensions = {splitext(name)[1] for name in self._planned}

    def placed(self, path: str) -> str:
        return self._resolver.placed(path)

    def has(self, path: str) -> bool:
        return self._resolver.has(path)

    def starts_in_a_known_folder(self, path: str) -> bool:
        top = path.partition("/")[0]
        return top in self._top_folders or self.has(f"{self._resolver.project}{top}/") or self.has(f"{top}/")

    def nests_files_like(self, name: str) -> bool:
        return splitext(name)[1] in self._nested_extensions

    def is_part_of_the_spec(self, path: str) -> bool:
        """Whether it is a document beside the task list, named as from there: `contracts/api.md`."""
        folder = dirname(self._plan)
        if basename(self._plan).casefold() != "tasks.md" or self.has(self._resolver.project + path):
            return False
        return path in _SPEC_DOCUMENTS or (bool(folder) and self.has(f"{folder}/{path}"))

    def confirmed(self, word: NamedPath) -> str | None:
        """The one path that an unsure word stands for, if there is one."""
        if word.has_slash:
            found = self._resolver.existing(word.path)
            if not found and word.is_code and self.starts_in_a_known_folder(word.path):
                return self.placed(word.path)
            return found[0] if len(found) == 1 else None
        if "." in word.path:
            only = self._on_the_base(word.path)
            return None if only is None or only.endswith("/") else only
        if word.path in USUAL_DOCUMENTS:
            names = (word.path + ending for ending in (".md", ".rst", ".txt", ""))
            return next((self.at_the_top(name) for name in names if self._resolver.existing(name)), None)
        return None

    def _on_the_base(self, name: str) -> str | None:
        """The file at the top that has a bare name, or else the only one that has it."""
        existing = self._resolver.existing(name)
        return existing[0] if len(existing) == 1 else None

    def found(self, name: str, folders: Collection[str]) -> str | None:
        """The file that a bare name means: one in these folders, one at the top, or the only one in the plan."""
        planned = self._planned.get(name, set())
        for folder in (*folders, self._resolver.project):
            if folder + name in planned or self.has(folder + name):
                return folder + name
        if planned:
            return next(iter(planned)) if len(planned) == 1 else None
        return self._on_the_base(name)

    def at_the_top(self, name: str) -> str:
        """If the name is only found further down, the plan may mean either place."""
        top = self._resolver.project + name
        return top if self.has(top) or not self._resolver.existing(name) else self.anywhere(name)

    def anywhere(self, name: str) -> str:
        """A glob, so that the task collides with any other that may mean the same file."""
        return f"{self._resolver.project}{EVERYTHING}/{name}"


def nearest_folders(paths: Iterable[str]) -> list[str]:
    """The folders that some paths are or are in, with the first path's innermost first."""
    return list(dict.fromkeys(folder for path in paths for folder in folders_of(f"{path}.")))

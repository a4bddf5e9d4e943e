"""Where in a repository the paths that a document names are, or would be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache

# Each of these tools keeps its plans in a folder at the top of its project.
_TOOL_FOLDER = re.compile(r"(?:^|(?<=/))(?:\.kiro|\.taskmaster|\.beads|openspec)/")
_PROJECT_MARKS = (
    *(".specify/", ".kiro/", ".taskmaster/", ".beads/", "openspec/"),
    *("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "Gemfile", "composer.json", "pubspec.yaml"),
)


class PathResolver:
    """`paths` are the repository's files, and `document` is the path of the text that names them, all from the root.

    A folder ends in `/`, in what is asked and in what is answered.
    """

    def __init__(self, paths: Iterable[str], document: str) -> None:
        self._known: set[str] = set()
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            for part in (path, *folders_of(path)):
                if part in self._known:
                    break
                self._known.add(part)
                for ending in {_name(part), _last_two(part)}:
                    self._by_ending[ending].append(part)
        self._read_from(document)

    def for_document(self, document: str) -> "PathResolver":
        """The same repository as another document sees it, without a second pass over the paths."""
        other = copy(self)
        other._read_from(document)
        return other

    def _read_from(self, document: str) -> None:
        self._beside = next(folders_of(document), "")
        self.project = self._project_of(document)
        """The folder of the monorepo's project that holds the document. It is empty for the root."""
        self._ending_in = cache(self._search)

    def has(self, path: str) -> bool:
        """Whether a path from the root is there."""
        return path in self._known

    def existing(self, path: str) -> list[str]:
        """What the path may mean, of what is there. It is tried from the project, from the root and from the
        document's folder. Failing those, it may be the end of any longer path, as a bare name is.
        """
        for start in (self.project, "", self._beside):
            for spelling in (path, f"{path}/"):
                if start + spelling in self._known:
                    return [start + spelling]
        return self._ending_in(path) or self._ending_in(f"{path}/")

    def placed(self, path: str) -> str:
        """Where a path that has a folder is, or will be once it is made."""
        in_project, in_root = self._depth(self.project, path), self._depth("", path)
        if self.project and path.startswith(self.project) and not in_project:
            return path
        if in_project or in_root:
            return self.project + path if in_project >= in_root else path
        # No start has even its first folder, so the plan may have left out the folders above.
        for part in (path, *folders_of(path)):
            found = self._ending_in(part) if "/" in part.rstrip("/") else []
            if len(found) == 1:
                return found[0] + path.removeprefix(part)
        if self._depth(f"{self.project}src/", path):
            return f"{self.project}src/{path}"
        return self.project + path

    def _depth(self, start: str, path: str) -> int:
        """How many of the path's parts are there, from `start`."""
        return sum(start + part in self._known for part in (path, *folders_of(path)))

    def _search(self, path: str) -> list[str]:
        """Those in the project hide the others."""
        found = sorted(known for known in self._by_ending.get(_last_two(path), ()) if known.endswith(f"/{path}"))
        return [known for known in found if known.startswith(self.project)] or found

    def _project_of(self, document: str) -> str:
        if document.startswith("/"):
            return ""
        tool = _TOOL_FOLDER.search(document)
        if tool:
            return document[: tool.start()]
        for folder in folders_of(document):
            is_documentation = _name(folder) in ("docs/", "specs/")
            if not is_documentation and any(folder + mark in self._known for mark in _PROJECT_MARKS):
                return folder
        return ""


def folders_of(path: str) -> Iterator[str]:
    """The folders that hold a path, innermost first."""
    end = len(path) - 1
    while (end := path.rfind("/", 0, end)) > 0:
        yield path[: end + 1]


def _name(path: str) -> str:
    return path[path.rfind("/", 0, -1) + 1 :]


def _last_two(path: str) -> str:
    """A name with the folder that holds it, since thousands of files may be called `index.ts`."""
    name = _name(path)
    return _name(path.removesuffix(name)) + name

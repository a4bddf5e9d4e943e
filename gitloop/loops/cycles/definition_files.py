"""The files of a policy's definitions: Markdown under front matter, found by folder and name."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from gitloop.errors import InputError, nearest
from gitloop.formats.fields import Field
from gitloop.formats.front_matter import split_front_matter
from gitloop.formats.text import decode
from gitloop.git.snapshot import Snapshot
from gitloop.limits import ARTIFACT_BYTES

_RENAMED = {
    "human-appraise": "always-human-appraise",
    "deadlock-appraise": "deadlock-human-appraise",
    "deadlock-iterations": "max-iterations",
    "output": "output-type",
}


class DefinitionFile(NamedTuple):
    path: str
    fields: dict[str, Field]
    body: str

    def text(self, key: str) -> str:
        return self.fields[key].text() if key in self.fields else ""

    def flag(self, key: str, default: bool) -> bool:
        return self.fields[key].flag() if key in self.fields else default

    def fault(self, message: str, hint: str) -> InputError:
        return InputError("bad-definition", message, path=self.path, line=1, hint=hint)


class DefinitionFiles:
    def __init__(self, files: Snapshot, root: str) -> None:
        self._files, self.root = files, root

    @cached_property
    def _listing(self) -> list[str]:
        return sorted(self._files.files(self.root))

    def find(self, pattern: str) -> dict[str, str]:
        """The path of each file that fits a pattern with one `*`, by what stands for the `*`."""
        expression = re.compile(re.escape(pattern).replace(r"\*", "([^/.][^/]*)"), re.IGNORECASE)
        matches = (expression.fullmatch(name) for name in self._listing)
        return {match[1]: f"{self.root}/{match[0]}" for match in matches if match}

    def require(self, pattern: str, name: str, what: str, asker: Field | None) -> str:
        """The path of a definition. `asker` is the value that names it."""
        if path := self.find(pattern).get(name):
            return path
        message = f"there is no {what} `{name}` in {self.root}/{pattern.replace('*', name)}"
        hint = nearest(name, [*self.find(pattern)])
        raise (
            asker.error(message, hint, "bad-definition") if asker else InputError("bad-definition", message, hint=hint)
        )

    def text(self, path: str | None) -> str:
        return decode(self._files.read(path, ARTIFACT_BYTES) or b"", path, ARTIFACT_BYTES) if path else ""

    def read(self, path: str, known: Collection[str], required: Collection[str] = ()) -> DefinitionFile:
        front, body = split_front_matter(self.text(path), path)
        for key, field in front.fields.items():
            if (new := _RENAMED.get(key.lower())) and new in (*known, *required):
                message = f"`{key}` is an old key, now called `{new}`"
                raise InputError("bad-definition", message, path=path, line=field.key_line, hint=f"write `{new}:`")
        fields = Field(front.fields, path, 1).mapping(known=(*known, *required), required=required)
        return DefinitionFile(
            path, {key: f for key, f in fields.items() if key in required or not f.is_null}, body.strip()
        )

    def named(
        self, path: str, name: str, key: str, known: Collection[str], required: Collection[str] = ()
    ) -> DefinitionFile:
        """A page whose `key`, if it has one, repeats the name that it is filed under."""
        file = self.read(path, (key, *known), required)
        if file.text(key) not in ("", name):
            message = f"`{key}` must be `{name}`, the name that it is filed under"
            raise file.fields[key].error(message, "change one of the two", "bad-definition")
        return file

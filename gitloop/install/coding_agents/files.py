"""Tells a coding agent about gitloop: a block in AGENTS.md, a skill, and for Claude Code the hooks."""

import contextlib
import json
import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from gitloop.errors import Finding, InputError
from gitloop.formats.text import decode
from gitloop.git.repository import Repository
from gitloop.git.sparse import require_on_disk
from gitloop.install.coding_agents import claude_settings
from gitloop.install.coding_agents.claude_settings import SETTINGS
from gitloop.install.coding_agents.marked_block import MarkedText
from gitloop.limits import ARTIFACT_BYTES
from gitloop.resources import shipped
from gitloop.system.atomic_write import write_atomic

GUIDE = "AGENTS.md"
_SHARED_SKILL = ".agents/skills/gitloop/SKILL.md"
_CODEX_BYTES = 32 * 1024


class _AgentFiles(NamedTuple):
    skill: str
    own_guide: str = ""
    """The file that it reads in place of AGENTS.md."""
    import_line: str = ""


AGENTS = {
    "claude": _AgentFiles(".claude/skills/gitloop/SKILL.md", "CLAUDE.md", f"@{GUIDE}"),
    "codex": _AgentFiles(_SHARED_SKILL),
    "gemini": _AgentFiles(_SHARED_SKILL, "GEMINI.md", f"@./{GUIDE}"),
    "opencode": _AgentFiles(_SHARED_SKILL),
}


class ChangedFile(NamedTuple):
    path: str
    state: str
    """created, updated, removed or unchanged."""


class _PendingEdits:
    """Nothing is written until every file has been read and edited. A link stays, and its target is edited."""

    def __init__(self, repo: Repository) -> None:
        self._repo, self._root = repo, os.path.realpath(repo.root)
        self._edits: dict[str, tuple[str, bytes | None]] = {}

    def target(self, path: str) -> str:
        return os.path.realpath(os.path.join(self._root, path))

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.target(path))

    def read(self, path: str) -> str:
        """With its own line ends, and without a BOM."""
        data = self._bytes(path) or b""
        decode(data, path, ARTIFACT_BYTES)
        return data.decode("utf-8-sig")

    def write(self, path: str, text: str) -> None:
        bom = BOM_UTF8 if (self._bytes(path) or b"").startswith(BOM_UTF8) else b""
        self._edits[self.target(path)] = path, bom + text.encode()

    def write_or_remove(self, path: str, text: str, bare: str = "") -> None:
        """A file that held only gitloop's part goes, unless a link would be left dangling."""
        if text != self.read(path):
            self.write(path, text)
            names = (GUIDE, *(own_files.own_guide for own_files in AGENTS.values()), path)
            linked = any(
                os.path.islink(os.path.join(self._root, name)) and self.target(name) == self.target(path)
                for name in names
            )
            if text.split() == bare.split() and not linked:
                self._edits[self.target(path)] = path, None

    def apply(self) -> list[ChangedFile]:
        changes = []
        for target, (path, data) in self._edits.items():
            old = self._bytes(path)
            if data is None:
                os.unlink(target)
                with contextlib.suppress(OSError):  # the first folder that holds anything ends it
                    os.removedirs(os.path.dirname(target))
            elif data != old:
                write_atomic(target, data)
            state = "removed" if data is None else "created" if old is None else "updated"
            changes.append(ChangedFile(path, "unchanged" if data == old else state))
        return changes

    def _bytes(self, path: str) -> bytes | None:
        target = self.target(path)
        if os.path.relpath(target, self._root).split(os.sep)[0].lower() in (os.pardir, ".git"):
            hint = "put the file itself there, or link to one in the working tree; nothing was written"
            raise InputError("not-a-file", f"a link leads out of the working tree, to {target}", path=path, hint=hint)
        try:
            os.lstat(target)
        except FileNotFoundError:
            require_on_disk(self._repo, os.path.relpath(target, self._root))
            return None
        if not os.path.isfile(target):
            raise InputError("not-a-file", "this is not a regular file", path=path, hint="move it out of the way")
        with open(target, "rb") as file:
            return file.read(ARTIFACT_BYTES + 1)


def install(repo: Repository, agent: str) -> tuple[list[ChangedFile], list[Finding]]:
    """The first marker in AGENTS.md lists the agents, so that what they share stays until the last has gone."""
    edits, own_files = _PendingEdits(repo), AGENTS[agent]
    guide = MarkedText(edits.read(GUIDE), GUIDE)
    edits.write(GUIDE, guide.with_block(_template("guide.md"), sorted({*guide.labels, agent})))

    head, body = _skill()
    notices = []
    skill = MarkedText(edits.read(own_files.skill) or head, own_files.skill)
    if skill.span or not edits.read(own_files.skill):
        edits.write(own_files.skill, skill.with_block(body))
    else:
        notices.append(
            _notice(own_files.skill, "this skill is not gitloop's, so it was left", "move it, and install again")
        )

    if own_files.own_guide and edits.target(own_files.own_guide) != edits.target(GUIDE):
        own = MarkedText(edits.read(own_files.own_guide), own_files.own_guide)
        if not own.imports(GUIDE) and not (agent == "gemini" and _gemini_reads_guide(edits)):
            edits.write(own_files.own_guide, own.with_block(own_files.import_line))
    if agent == "claude":
        edits.write(SETTINGS, claude_settings.with_hooks(edits.read(SETTINGS)))
    changes = edits.apply()
    return changes, [*notices, *_setup_notices(edits, agent)]


def uninstall(repo: Repository, agent: str) -> list[ChangedFile]:
    edits, own_files = _PendingEdits(repo), AGENTS[agent]
    guide = MarkedText(edits.read(GUIDE), GUIDE)
    others = [name for name in guide.labels if name != agent]
    if not others:
        edits.write_or_remove(GUIDE, guide.without_block())
    elif agent in guide.labels:
        edits.write(GUIDE, guide.with_block(_template("guide.md"), others))

    homes = [AGENTS[name] for name in others if name in AGENTS]
    needed = {edits.target(path) for other in homes for path in (other.skill, other.own_guide)} | {edits.target(GUIDE)}
    for path, bare in ((own_files.skill, _skill()[0]), (own_files.own_guide, "")):
        if path and edits.target(path) not in needed:
            edits.write_or_remove(path, MarkedText(edits.read(path), path).without_block(), bare)
    if agent == "claude":
        edits.write_or_remove(SETTINGS, claude_settings.without_hooks(edits.read(SETTINGS)), "{}")
    return edits.apply()


def _template(name: str) -> str:
    return (shipped("templates") / "agents" / name).read_text(encoding="utf-8")


def _skill() -> tuple[str, str]:
    """Its front matter, and its text."""
    head, _, body = _template("skill.md").partition("\n\n")
    return f"{head}\n", body


def _gemini_reads_guide(edits: _PendingEdits) -> bool:
    try:
        names = json.loads(edits.read(".gemini/settings.json"))["context"]["fileName"]
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return False  # an import too many does no harm
    return GUIDE in (names if isinstance(names, list) else [names])


def _setup_notices(edits: _PendingEdits, agent: str) -> Iterator[Finding]:
    """What would keep the agent from seeing something."""
    if not shutil.which("gitloop"):
        hint = "start the agent from a shell that has gitloop on PATH"
        yield _notice(None, "gitloop is not on PATH, so the agent and its hooks cannot run it", hint)
    if agent == "claude" and claude_settings.switched_off(edits.read(SETTINGS)):
        yield _notice(SETTINGS, "disableAllHooks is on, so no hook runs", "remove that setting")
    if agent == "codex" and edits.exists("AGENTS.override.md"):
        yield _notice("AGENTS.override.md", f"Codex reads this in place of {GUIDE}", "copy gitloop's block into it")
    if agent == "codex" and edits.read(GUIDE).encode().rfind(b"<!-- gitloop:end") > _CODEX_BYTES:
        yield _notice(GUIDE, "Codex stops reading at 32 KiB", "move gitloop's block to the top")
    if agent == "opencode" and edits.exists("CLAUDE.md") and not MarkedText(edits.read(GUIDE), GUIDE).without_block():
        with contextlib.suppress(InputError):
            if (
                edits.target("CLAUDE.md") != edits.target(GUIDE)
                and MarkedText(edits.read("CLAUDE.md"), "").without_block()
            ):
                yield _notice("CLAUDE.md", f"opencode reads {GUIDE} in place of this", f"move its text to {GUIDE}")


def _notice(path: str | None, message: str, hint: str) -> Finding:
    return Finding("agent-setup", message, path, hint=hint)

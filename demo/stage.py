"""The scratch repository, and who works in it. The agent's git config names no signing key."""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from textwrap import dedent, indent


class Surprise(Exception):
    """A step did not end as its act said it would."""


class Stage:
    def __init__(self, root: Path) -> None:
        self.home, self.repo = root / "home", root / "shop"
        (self.home / ".ssh").mkdir(parents=True)
        self.repo.mkdir()
        for who in ("alice", "bob", "agent"):
            identity = f"[user]\nname = {who.title()}\nemail = {who}@example.com\n"
            key = "" if who == "agent" else f"[gitloop]\nsigningKey = ~/.ssh/{who}\n"
            (self.home / f"{who}.gitconfig").write_text(identity + key)

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """What happens here is shown only if it goes wrong."""
        try:
            with redirect_stdout(io.StringIO()) as printed:
                yield
        except Surprise:
            print(printed.getvalue(), end="")
            raise

    def say(self, text: str) -> None:
        print(f"\n# {text}", flush=True)

    def alice(self, command: str, *, status: int = 0, says: str = "") -> None:
        self._run("alice", command, status, says)

    def bob(self, command: str, *, status: int = 0, says: str = "") -> None:
        """In a clone of his own."""
        self._run("bob", command, status, says)

    def agent(self, command: str, *, status: int = 0, says: str = "") -> None:
        self._run("agent", command, status, says)

    def write(self, path: str, text: str) -> None:
        print(f"(writes {path})", flush=True)
        (self.repo / path).parent.mkdir(parents=True, exist_ok=True)
        (self.repo / path).write_text(dedent(text).lstrip(), encoding="utf-8")

    def edit(self, path: str, old: str, new: str) -> None:
        text = (self.repo / path).read_text(encoding="utf-8")
        if old not in text:
            raise Surprise(f"{path} does not say `{old}`")
        print(f"(edits {path}: `{old}` becomes `{new}`)", flush=True)
        (self.repo / path).write_text(text.replace(old, new), encoding="utf-8")

    def _run(self, who: str, command: str, status: int, says: str) -> None:
        print(f"{who}$ {command}", flush=True)
        environment = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONUTF8": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": str(self.home / f"{who}.gitconfig"),
        }
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.repo.with_name("bob") if who == "bob" else self.repo,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        print(indent(done.stdout + (f"(exit {done.returncode})\n" if done.returncode else ""), "  "), end="")
        if done.returncode != status:
            raise Surprise(f"`{command}` exited with {done.returncode}, not {status}")
        if says not in done.stdout:
            raise Surprise(f"`{command}` did not say `{says}`")

"""The agents that gitloop knows by name. Each reads its prompt on stdin, and prints events as it works."""

from collections.abc import Sequence

from gitloop.agents.acp import bridge
from gitloop.agents.events import Event
from gitloop.agents.program import Program
from gitloop.agents.programs import claude, codex, gemini, opencode

PRESETS = {"claude": claude.SETTING, "codex": codex.SETTING, "gemini": gemini.SETTING, "opencode": opencode.SETTING}
_PROGRAMS = {"claude": claude.PROGRAM, "codex": codex.PROGRAM, "gemini": gemini.PROGRAM, "opencode": opencode.PROGRAM}


def program_started_by(command: Sequence[str]) -> Program | None:
    """Only a preset's own command line counts. gitloop adds nothing to any other."""
    for name, setting in PRESETS.items():
        if tuple(command) in (setting.command, setting.read_only):
            return _PROGRAMS[name]
    return None


def program_that_printed(event: Event) -> Program | None:
    return next((program for program in (*_PROGRAMS.values(), bridge.PROGRAM) if program.prints(event)), None)

"""An agent's output, as a person reads it."""

from gitloop.agents.envelope import has_answer, read_envelope
from gitloop.agents.events import parse_event
from gitloop.agents.presets import program_that_printed


def readable(line: str) -> list[str]:
    """For one line of any agent's stdout: its words, what it does, and what goes wrong. Plain text stays as it is.

    No line of the result has a line feed. It is still the agent's text, to be escaped for a terminal.
    """
    line = line.rstrip("\r\n")
    event = parse_event(line)
    if not event:
        return [line]
    if program := program_that_printed(event):
        texts = program.describe(event)
    elif has_answer(event):
        texts = [read_envelope(event).text]
    else:
        return [line]
    return [row for text in texts for row in text.splitlines() if row.strip()]

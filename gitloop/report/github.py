"""GitHub Actions: annotations, which are commands on stdout, and the job summary, which is Markdown."""

from collections.abc import Sequence

from gitloop.formats.text import fence_for
from gitloop.report.annotations import Annotation, Level
from gitloop.report.text import lines, printable

_COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_HEADINGS = {0: "passed", 1: "refused"}
# GitHub drops a summary of over 1 MiB, and a character takes up to four bytes.
_SUMMARY_CHARACTERS = 60_000


def workflow_commands(annotations: Sequence[Annotation]) -> str:
    return "".join(map(_workflow_command, annotations))


def _workflow_command(annotation: Annotation) -> str:
    properties = {"file": annotation.path, "line": str(annotation.line)} if annotation.path else {}
    properties["title"] = f"gitloop {annotation.finding.rule}"
    listed = ",".join(f"{key}={printable(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{_COMMANDS[annotation.level]} {listed}::{annotation.text.translate(_IN_MESSAGE)}\n"


def job_summary(rows: Sequence[str], exit_code: int) -> str:
    """What a terminal would show, in a fence that nothing in it can close."""
    text = lines(rows)
    if len(text) > _SUMMARY_CHARACTERS:
        text = f"{text[:_SUMMARY_CHARACTERS]}\n… the rest is in the job's log\n"
    fence = fence_for(text)
    return f"\n\n### gitloop: {_HEADINGS.get(exit_code, 'could not run')}\n\n{fence}text\n{text}{fence}\n"

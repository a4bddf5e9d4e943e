"""Runs the validators of an artefact type's laws, and reads what they print."""

import json
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gitloop.actions.run_tests import RUNNING
from gitloop.actions.worktree.made_files import recording_tests
from gitloop.errors import Finding
from gitloop.limits import PATH_CHARACTERS
from gitloop.loops.cycles.model import ArtefactType, Validator
from gitloop.system.process import Outcome, run_command
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.feedback import NewFeedback, storable
from gitloop.verdict.cycles.scope import printable_path

WHOLE_CHANGE = "."
"""The file of a remark that is about no one file."""
_PLACEHOLDER = re.compile(r"""(?<![^\s;&|(<])(["']?)\{(files|pattern)\}\1(?![^\s;&|)>])""")
_FINDING = re.compile(r'[\s\[]*\{\s*"(?:file|text|location|severity)"')
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FILES_A_CALL = 500
# Python's caches would be new files in the tree, and neither quench nor assay may change it.
ENVIRONMENT = {RUNNING: "1", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}


class Results(NamedTuple):
    remarks: list[NewFeedback]
    faults: list[Finding]
    """Validators that gave no verdict. Forge cannot mend those, and they are never a pass."""

    def as_findings(self) -> list[Finding]:
        hint = "make the validator pass"
        failed = [Finding("validator-failed", f"{r.tag} fails on {r.file}\n{r.text}", hint=hint) for r in self.remarks]
        return [*self.faults, *failed]


def validate(
    kind: ArtefactType, outputs: Sequence[Step], folder: str, timeout: float, progress: Callable[[str], None]
) -> Results:
    files = [step.path for step in outputs if step.new]
    results = Results([], [])
    # The names go in as arguments of the shell, never into its text, so no name can be taken for a command.
    words = {"files": '"$@"', "pattern": shlex.join(kind.patterns.written)}
    for validator in kind.validators:
        line = _PLACEHOLDER.sub(lambda found: words[found[2]], validator.command)
        takes_files = any(found[2] == "files" for found in _PLACEHOLDER.finditer(validator.command))
        calls = [files[i : i + _FILES_A_CALL] for i in range(0, len(files), _FILES_A_CALL)] if takes_files else [[]]
        for some in calls:
            progress(f"running {validator.command}")
            command = ["/bin/sh", "-c", line, "sh", *(f"./{name}" if name[0] in "-@+" else name for name in some)]
            with recording_tests(folder):
                outcome = run_command(command, folder, timeout, env=ENVIRONMENT, whole=True)
            try:
                results.remarks.extend(_read(validator, kind, outcome, files, timeout))
            except ValueError as error:
                message = f"the validator {validator.law}/{validator.id} gave no verdict: {error}"
                hint = "mend the validator or what it needs, then run this again"
                results.faults.append(Finding("validator-broken", f"{message}\n{outcome.tail()}".strip(), hint=hint))
    return results


def _read(
    validator: Validator, kind: ArtefactType, outcome: Outcome, files: Sequence[str], timeout: float
) -> list[NewFeedback]:
    # The shell says 126 and 127 of a command that it could not start, and 128 + N of one that a signal ended.
    if outcome.code is None or outcome.code < 0 or 126 <= outcome.code <= 128 + 31:
        raise ValueError(f"it {outcome.describe(timeout)}")
    lines = [line for line in outcome.output.split("\n") if line.strip()]
    remarks = []
    looks_like_json = any(line[0] == "{" or _FINDING.match(line) for line in lines)
    if validator.output == "json" or (validator.output == "auto" and looks_like_json):
        try:
            remarks = [_remark(validator, kind, line) for line in lines]
        except ValueError:
            # A failing test may print a brace. Output that opens with a finding was meant as JSON.
            if validator.output == "json" or not outcome.code or _FINDING.match(lines[0]):
                raise
    if remarks or not outcome.code:
        return remarks
    if validator.output == "json":
        raise ValueError(f"it {outcome.describe(timeout)}, and reported nothing")
    said = _COLOUR.sub("", f"{outcome.output.strip()}\n{outcome.errors.strip()}")
    headline = validator.failure_means or f"`{validator.command}` {outcome.describe(timeout)}"
    file = printable_path(files[0]) if len(files) == 1 else WHOLE_CHANGE
    return [NewFeedback(file, validator.tag, storable(f"{headline}\n{said}"))]


def _remark(validator: Validator, kind: ArtefactType, line: str) -> NewFeedback:
    try:
        row: Any = json.loads(line)
    except (ValueError, RecursionError):
        raise ValueError("it printed a line that is not JSON") from None
    if not isinstance(row, dict) or not all(isinstance(row.get(k), str) and row[k].strip() for k in ("file", "text")):
        raise ValueError("it printed a line without `file` and `text`")
    if len(row["file"]) > PATH_CHARACTERS:
        raise ValueError(f"it reported a path past the limit of {PATH_CHARACTERS:,} characters")
    if not kind.patterns.match(file := row["file"].removeprefix("./")):
        raise ValueError(f"it reported {file}, which is not of the type {kind.id}")
    severity = f"[{row['severity']}] " if row.get("severity") else ""
    place = f":{row['location']}" if row.get("location") else ""
    text = f"{severity}{file}{place} — {row['text']}" if severity or place else row["text"]
    return NewFeedback(storable(file), validator.tag, storable(text))

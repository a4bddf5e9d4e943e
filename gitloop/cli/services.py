"""Writes a result in a CI service's format."""

import json
import os
from collections.abc import Sequence

from gitloop.cli.output import Format, emit, show
from gitloop.report.annotations import Annotation
from gitloop.report.github import job_summary, workflow_commands
from gitloop.report.sarif import sarif_log


def publish(form: Format, annotations: Sequence[Annotation], rows: Sequence[str], exit_code: int) -> None:
    if form is Format.SARIF:
        emit(json.dumps(sarif_log(annotations, exit_code, ran=exit_code != 2)) + "\n")
        show(rows if exit_code == 2 else (), error=True)
        return
    show(rows)
    emit(workflow_commands(annotations))
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as summary:
                summary.write(job_summary(rows, exit_code))
        except OSError as error:  # the verdict stands without its summary
            show([f"gitloop: the job summary was not written to {path}: {error.strerror}"], error=True)

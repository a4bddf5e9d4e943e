"""The git hooks that were installed or removed, as text and as JSON."""

from gitloop.install.git_hooks import Installation
from gitloop.report.data import Json, findings_json


def installation_json(done: Installation) -> Json:
    return {
        "hooks": [hook._asdict() for hook in done.hooks],
        "findings": findings_json(done.findings),
        "notices": findings_json(done.notices),
    }


def installation_rows(done: Installation) -> list[str]:
    return [f"{hook.event} hook: {hook.state}" for hook in done.hooks]

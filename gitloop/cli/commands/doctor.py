"""`doctor`."""

from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.install.doctor import Grade, diagnose
from gitloop.report.data import findings_json
from gitloop.report.text import VerdictRow
from gitloop.verdict.result import Status

_SHOWN_AS = {Grade.OK: Status.PASS, Grade.WARNING: Status.WAIT, Grade.FAULT: Status.BLOCK}
_INDENT = 9


@command("doctor", "gitloop doctor")
def doctor(terminal: Terminal) -> Reply:
    """Examine this clone's set-up, and say how to mend it.

    A fault exits 1. A warning names something that works, but proves less than it could.
    """
    seen = diagnose(terminal.repo)
    rows: list[str] = []
    for status, finding in seen:
        gap = " " * (_INDENT - len(status))
        rule = "" if status is Grade.OK else f"  [{finding.rule}]"
        rows.append(VerdictRow("", status, f"{gap}{finding.headline}{rule}", _SHOWN_AS[status]))
        if finding.hint:
            rows.append(f"{' ' * _INDENT}hint: {finding.hint}")
    faults = [finding for status, finding in seen if status is Grade.FAULT]
    warnings = [finding for status, finding in seen if status is Grade.WARNING]
    checks = [{"status": status, **finding._asdict()} for status, finding in seen]
    data = {"checks": checks, "findings": findings_json(faults), "notices": findings_json(warnings)}
    return Reply(data, rows, not faults)

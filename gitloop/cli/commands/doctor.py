"""`doctor`."""

from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.install.doctor import FAULT, OK, WARNING, diagnose
from gitloop.report.data import findings_json
from gitloop.report.text import located


@command("doctor", "gitloop doctor")
def doctor(terminal: Terminal) -> Reply:
    """Examine this clone's set-up, and say how to mend it.

    A fault exits 1. A warning names something that works, but proves less than it could.
    """
    seen = diagnose(terminal.repo)
    rows = []
    for status, finding in seen:
        rows.append(f"{status:<8} {located(finding)}" + ("" if status == OK else f"  [{finding.rule}]"))
        rows += [f"{'':<8} hint: {finding.hint}"] if finding.hint else []
    faults, warnings = ([finding for status, finding in seen if status == wanted] for wanted in (FAULT, WARNING))
    checks = [{"status": status, **finding._asdict()} for status, finding in seen]
    data = {"checks": checks, "findings": findings_json(faults), "notices": findings_json(warnings)}
    return Reply(data, rows, not faults)

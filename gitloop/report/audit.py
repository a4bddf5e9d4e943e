"""An audit as text and as JSON."""

from gitloop.report.data import Json, findings_json
from gitloop.report.evidence import change_json
from gitloop.report.text import counted, finding_rows, notice_rows
from gitloop.rules.audit import Audit

_PATHS_SHOWN = 10


def audit_rows(audit: Audit) -> list[str]:
    rows = []
    for breach in audit.breaches:
        span = f"{breach.start[:12]}..{breach.end[:12]}" if breach.start else breach.end[:12]
        only_warned = "" if breach.enforced else " (enforce: warn)"
        rows.append(f"{span} broke the merge rule{only_warned}")
        for commit, subject, paths in breach.culprits:
            rows += [f"  commit {commit[:12]} {subject}", *(f"    {path}" for path in paths[:_PATHS_SHOWN])]
            if len(paths) > _PATHS_SHOWN:
                rows.append(f"    … and {len(paths) - _PATHS_SHOWN:,} more")
        rows += [*finding_rows(breach.findings), ""]
    rows += notice_rows(audit.notices)
    if audit.unsigned:
        rows.append(f"signatures were off for {counted(audit.unsigned, 'stretch', 'stretches')}, which proves nothing")
    if audit.delegated:
        rows.append(f"{counted(audit.delegated, 'item', 'items')} landed under afk, with no person's approval")
    counts = [counted(audit.commits, "commit", "commits"), counted(audit.landed, "landed item", "landed items")]
    rows.append(f"{audit.name}: {', '.join(counts)}, {counted(len(audit.breaches), 'breach', 'breaches')}")
    hint = "hint: history stays as it is; review or revert those commits, then audit with --since after them"
    return rows if audit.ok else [*rows, hint]


def audit_json(audit: Audit) -> Json:
    breaches = [
        {
            "from": breach.start,
            "to": breach.end,
            "enforced": breach.enforced,
            "commits": [{"id": c.commit, "subject": c.subject, "paths": c.paths} for c in breach.culprits],
            "findings": findings_json(breach.findings),
        }
        for breach in audit.breaches
    ]
    return {
        "base": audit.name,
        "commits": audit.commits,
        "stretches": audit.stretches,
        "landed": audit.landed,
        "unsignedStretches": audit.unsigned,
        "delegated": audit.delegated,
        "breaches": breaches,
        "findings": findings_json(finding for breach in audit.breaches for finding in breach.findings),
        "notices": findings_json(audit.notices),
        "changes": [change_json(change) for change in audit.changes],
    }

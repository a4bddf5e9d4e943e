"""Cycles, feedback and runs, for a terminal and as JSON."""

from collections.abc import Collection, Sequence

from gitloop.loops.cycles.model import APPRAISE, ASSAY, FORGE, HUMAN, QUENCH, base_of
from gitloop.report.data import Json
from gitloop.verdict.cycles.briefing import Briefing
from gitloop.verdict.cycles.feedback import NEEDS_FORGE, Feedback

_ITEMS_SHOWN, _LINES_SHOWN, _NAMES_SHOWN = 20, 12, 8
_TASKS = {
    ASSAY: "`complete` runs the extractors",
    QUENCH: "`complete` runs the validators",
    APPRAISE: "review the artefacts against the laws; file each finding with "
    "`gitloop feedback add --file PATH --tag law:NAME --text TEXT`",
}


def feedback_json(item: Feedback, waived: Collection[str] = ()) -> Json:
    return {
        "id": item.id,
        "state": item.state,
        "file": item.file,
        "tag": item.tag,
        "text": item.text,
        "source": item.source,
        "cycle": item.cycle,
        "depth": len(item.history),
        "reason": item.history[0].reason or None,
        "waived": item.id in waived,
        "history": [move._asdict() for move in item.history],
    }


def feedback_rows(items: Sequence[Feedback], waived: Collection[str] = (), lines: int | None = None) -> list[str]:
    rows = []
    for item in items:
        rows.append(f"{item.id}  {'waived' if item.id in waived else item.state:<8}  {item.file}  [{item.tag}]")
        move = item.history[0]
        for text in (item.text, f"{move.stage}: {move.reason}" if move.reason else ""):
            said = text.splitlines()
            rows += [f"  | {line}" for line in said[:lines]]
            if lines and len(said) > lines:
                rows.append(f"  | … {len(said) - lines} more lines")
    return rows


def briefing_json(briefing: Briefing) -> Json:
    return {
        "id": briefing.cycle,
        "reason": briefing.reason,
        "passes": briefing.passes,
        "maxIterations": briefing.limit,
        "patterns": briefing.patterns,
        "artefacts": briefing.artefacts,
        "laws": [{"id": law.id, "text": law.text} for law in briefing.laws],
        "feedback": [feedback_json(item) for item in briefing.feedback],
    }


def briefing_rows(briefing: Briefing) -> list[str]:
    base = base_of(briefing.stage)
    rows = [f"stage: {briefing.stage} ({briefing.reason})"]
    if base == FORGE:
        rows.append(f"write only: {', '.join(briefing.patterns)}")
    if base in _TASKS:
        rows.append(_TASKS[base])
    if names := briefing.artefacts:
        more = ", …" if len(names) > _NAMES_SHOWN else ""
        rows.append(f"artefacts: {', '.join(names[:_NAMES_SHOWN])}{more}")
    for law in briefing.laws:
        first_paragraph = law.text.partition("\n\n")[0]
        rows.append(f"law {law.id}: {' '.join(first_paragraph.split())}")
    items = briefing.feedback
    if items and base != QUENCH:
        what = {FORGE: "feedback to answer", APPRAISE: "feedback to settle"}.get(base, "live feedback")
        verbs = _feedback_verbs(briefing)
        rows.append(f"{what} (`gitloop feedback {verbs} ID`):" if verbs else f"{what}:")
        rows += [f"  {row}" for row in feedback_rows(items[:_ITEMS_SHOWN], lines=_LINES_SHOWN)]
        if len(items) > _ITEMS_SHOWN:
            rows.append(f"  … `gitloop feedback list` has {len(items) - _ITEMS_SHOWN:,} more")
    return [f"  {row}" for row in rows]


def _feedback_verbs(briefing: Briefing) -> str | None:
    """The commands with which this stage can move any of its feedback."""
    base, items = base_of(briefing.stage), briefing.feedback
    if base == FORGE:
        declinable = any(base_of(item.source) == APPRAISE for item in items)
        return "action|wontfix" if declinable else "action"
    if base in (APPRAISE, HUMAN) and any(item.state not in NEEDS_FORGE for item in items):
        return "resolve|reject"
    return None

"""What a person is shown before they sign a rename."""

from gitloop.actions.renaming.plan import RenamePlan
from gitloop.report.text import text_rows
from gitloop.trust.records import Record
from gitloop.verdict.record_data import with_line_comments


def rename_rows(plan: RenamePlan, signer: str) -> list[str]:
    """Every record that is carried is listed, and each objection with what it says."""
    rows = [f"{signer} is about to rename {plan.old.item} to {plan.new.item}"]
    for record in plan.carried:
        said = f": {with_line_comments(record)}" if record.objects and record.comment else ""
        rows += text_rows(f"carried  {_decision(record, plan)}{said}")
    for record in plan.dropped:
        rows += text_rows(f"dropped  {_decision(record, plan)}; it closes the item, so it has to be given again")
    return rows


def _decision(record: Record, plan: RenamePlan) -> str:
    made_for = "" if record.item == plan.old.item else f" of {record.item}"
    return f"{record.signer}'s `{record.kind}` at {record.node}{made_for}"

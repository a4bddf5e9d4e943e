"""A cycle's feedback, with who wrote each part of it."""

from gitloop.report.cycles import feedback_json
from gitloop.report.data import Json
from gitloop.trust.layout import FEEDBACK
from gitloop.verdict.cycles.signed import Action, SignedMove, cycle_records
from gitloop.verdict.cycles.status import all_feedback, waived_ids
from gitloop.verdict.item import Item


def threads_json(item: Item) -> list[Json]:
    """A move's `signer` is the person whose record backs it. An agent's or a validator's move has none."""
    signers = {SignedMove.of(record): record.signer for record in cycle_records(item, Action.FEEDBACK)}
    if FEEDBACK not in item.files and not signers:
        return []
    waived, threads = waived_ids(item), []
    for feedback in all_feedback(item)[0]:
        thread = feedback_json(feedback, waived)
        for index, move in enumerate(thread["history"]):
            move["signer"] = signers.get(SignedMove.shown(feedback, index))
        threads.append(thread)
    return threads
